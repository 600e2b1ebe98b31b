#include <string.h>

#include "client/cli/analysis.h"
#include "client/files/checked_rows.h"
#include "client/files/output.h"
#include "client/report/report_page.h"
#include "common/base/util.h"
#include "common/report/totals.h"

enum { FLAG_ROWS = FLAG_LONG, FLAG_NO_ADVICE };

static const struct flag flags[] = {
    {'o', "output", "REPORT.html", "write the page here; - is stdout"},
    {FLAG_ROWS, "rows", "ROWS.json", "show these rows, once verified, and schedule nothing"},
    {FLAG_NO_ADVICE, "no-advice", NULL, "skip the runs that measure what would help"},
    {0},
};

struct report {
    struct submission submission;
    const char *snapshot, *rows, *output;
    bool no_advice;
};

static bool applies_to_given_rows(const struct flag *flag)
{
    static const char *const names[] = {"phase", "first-iteration-only", "scratch", "local",
                                        "workers"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(flag->name, names[i]) == 0)
            return true;
    return false;
}

static void read_flags(struct report *report, struct invocation *call)
{
    const struct flag *scheduling_flag = NULL;
    for (int id; (id = next_flag(call)) != FLAG_END;) {
        if (id == 'o') {
            report->output = call->value;
        } else if (id == FLAG_ROWS) {
            report->rows = call->value;
        } else if (id == FLAG_NO_ADVICE) {
            report->no_advice = true;
        } else {
            submission_take_flag(&report->submission, call, id);
            scheduling_flag = applies_to_given_rows(call->flag) ? scheduling_flag : call->flag;
        }
    }
    report->snapshot = call->operands[0];
    report->submission.options.want_tables = report->submission.options.want_phases = true;
    if (!report->output)
        usage_error(call, "name the page to write with -o");
    if (report->rows && scheduling_flag)
        usage_error(call, "--rows schedules nothing, so --%s does not apply",
                    scheduling_flag->name);
    if (report->rows && !strcmp(report->rows, "-") && !strcmp(report->snapshot, "-"))
        usage_error(call, "only one of the two files can be stdin");
    if (!report->rows)
        submission_warn(&report->submission);
}

static bool wants_advice(const struct report *report)
{
    return !report->no_advice && !report->rows && !job_options_timed(&report->submission.options);
}

/* The page is worth having without advice, so a failure to measure that is only told. */
static bool explain(const struct report *report, const struct invocation *call,
                    const struct job_outcome *outcome, struct explanation *explanation,
                    struct error *error)
{
    if (wants_advice(report)) {
        if (analysis_explain(&report->submission, call, report->snapshot, outcome, explanation) ==
            EXIT_DONE)
            return true;
        command_warn("the page will have no advice");
        explanation_clear(explanation);
    }
    return explain_outcome(outcome, explanation, error);
}

static bool write_page(const struct report *report, const struct job_outcome *outcome,
                       const struct explanation *explanation, struct error *error)
{
    struct output output;
    if (!output_open(&output, report->output, error))
        return false;
    struct page_request request = {
        .snapshot = submission_input_name(report->snapshot),
        .rows = report->rows ? submission_input_name(report->rows) : NULL,
        .table_budget = table_budget(report->submission.max_table_bytes),
        .explanation = explanation,
    };
    bool written =
        report_page_write(output.stream, &request, outcome, error) && output_commit(&output, error);
    output_discard(&output);
    return written;
}

static enum exit_status make_report(const struct report *report, const struct invocation *call)
{
    struct error error;
    if (!output_check(report->output, report->snapshot, &error) ||
        (report->rows && !output_check(report->output, report->rows, &error)))
        return command_fail(&error);
    const struct submission *submission = &report->submission;
    struct job_outcome *outcome = NULL;
    enum exit_status status = EXIT_DONE;
    if (!report->rows)
        status = submission_run(submission, call, report->snapshot, &outcome);
    else if (!(outcome = checked_rows_read(report->snapshot, report->rows, &submission->options,
                                           submission->workers, &error)))
        status = command_fail(&error);
    struct explanation explanation = {0};
    if (status == EXIT_DONE && !(explain(report, call, outcome, &explanation, &error) &&
                                 write_page(report, outcome, &explanation, &error)))
        status = command_fail(&error);
    explanation_clear(&explanation);
    if (status == EXIT_DONE &&
        !tables_fit(&outcome->figures, table_budget(submission->max_table_bytes), &error))
        command_warn(error.message);
    job_outcome_free(outcome);
    return status;
}

static enum exit_status run(struct invocation *call)
{
    struct report report = {.submission = submission_default()};
    read_flags(&report, call);
    enum exit_status status = make_report(&report, call);
    submission_free(&report.submission);
    return status;
}

const struct command report_command = {
    .name = "report",
    .operands = "SNAPSHOT",
    .operand_count = 1,
    .summary = "draw a snapshot's schedules as one HTML page that works offline",
    .flags = flags,
    .more_flags = submission_flags,
    .notes = "SNAPSHOT is scheduled as by submit, unless --rows names rows for it.",
    .run = run,
};
