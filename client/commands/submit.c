#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/submission.h"
#include "client/files/output.h"
#include "common/base/clock.h"
#include "common/inspect/activities.h"
#include "common/machine/geometry.h"
#include "common/report/lines.h"
#include "common/report/totals.h"
#include "common/report/trace.h"
#include "common/rows/rows_writer.h"
#include "common/snapshot/writer.h"
#include "proto/message.h"

enum {
    FLAG_JSON = FLAG_LONG,
    FLAG_FORMAT,
    FLAG_ACTIVITIES,
    FLAG_SELECTED,
    FLAG_TRACE,
    FLAG_SLACK,
    FLAG_DUMP_TILE,
    FLAG_FOOTPRINT_ONLY,
    FLAG_COST_ONLY,
};

static const struct flag flags[] = {
    {'o', "output", "ROWS.json", "write the rows"},
    {FLAG_ACTIVITIES, "activities", NULL, "add each tile's activities to the rows"},
    {FLAG_SELECTED, "write-selected-snapshot", "FILE", "save what --select-widths chose"},
    {FLAG_TRACE, "trace", "FILE", "write the job's tasks as a Chrome trace"},
    {FLAG_FORMAT, "format", "FORM", "table (on a terminal), lines (elsewhere) or json"},
    {FLAG_JSON, "json", NULL, "--format json: report as one JSON object"},
    {FLAG_SLACK, "slack-report", NULL, "report the 8 ports that finish last"},
    {FLAG_DUMP_TILE, "dump-tile", "T", "report a tile's activities and instructions"},
    {FLAG_FOOTPRINT_ONLY, "footprint-only", NULL, "estimate row memory, and schedule nothing"},
    {FLAG_COST_ONLY, "cost-only", NULL, "estimate cycles and row words, and make no rows"},
    {0},
};

enum file { FILE_ROWS, FILE_SELECTED, FILE_TRACE, FILE_COUNT };

struct submit_flags {
    struct submission submission;
    struct report_request report;
    const char *paths[FILE_COUNT]; /* NULL for a file that is not wanted */
    bool activities, format_given;
};

static void take_format(struct submit_flags *submit, const struct invocation *call, int id)
{
    static const char *const names[] = {
        [FORMAT_TABLE] = "table", [FORMAT_LINES] = "lines", [FORMAT_JSON] = "json", NULL};
    submit->report.format = FORMAT_JSON;
    if (id == FLAG_FORMAT)
        submit->report.format = (enum report_format)flag_choice(call, names);
    submit->format_given = true;
}

static void take_flag(struct submit_flags *submit, const struct invocation *call, int id)
{
    if (id >= FLAG_SUBMISSION)
        submission_take_flag(&submit->submission, call, id);
    if (id == 'o')
        submit->paths[FILE_ROWS] = call->value;
    if (id == FLAG_SELECTED)
        submit->paths[FILE_SELECTED] = call->value;
    if (id == FLAG_TRACE)
        submit->paths[FILE_TRACE] = call->value;
    if (id == FLAG_DUMP_TILE)
        submit->report.dump_tile = (uint32_t)flag_integer(call, 0, MAX_TILES - 1);
    if (id == FLAG_FORMAT || id == FLAG_JSON)
        take_format(submit, call, id);
    submit->report.dump |= id == FLAG_DUMP_TILE;
    submit->report.slack |= id == FLAG_SLACK;
    submit->activities |= id == FLAG_ACTIVITIES;
    submit->submission.options.footprint_only |= id == FLAG_FOOTPRINT_ONLY;
    submit->submission.options.cost_only |= id == FLAG_COST_ONLY;
}

static void check_flags(const struct submit_flags *submit, const struct invocation *call)
{
    const struct job_options *options = &submit->submission.options;
    const char *const *paths = submit->paths;
    if (submit->activities && !paths[FILE_ROWS])
        usage_error(call, "--activities needs -o");
    if (paths[FILE_SELECTED] && !options->schedule.select_widths)
        usage_error(call, "--write-selected-snapshot needs --select-widths");
    if (options->footprint_only && (paths[FILE_ROWS] || paths[FILE_SELECTED]))
        usage_error(call,
                    "--footprint-only schedules nothing, so it has no rows or widths to write");
    if (options->cost_only &&
        (paths[FILE_ROWS] || paths[FILE_SELECTED] || submit->report.slack || submit->report.dump))
        usage_error(call, "--cost-only makes no rows, so it has none to write, dump or measure");
    for (int a = 0; a < FILE_COUNT; a++)
        for (int b = 0; paths[a] && b < a; b++)
            if (paths[b] && strcmp(paths[a], paths[b]) == 0)
                usage_error(call, "two outputs are both named '%s'", paths[a]);
    submission_check(&submit->submission, call);
    submission_warn(&submit->submission);
}

static void read_flags(struct submit_flags *submit, struct invocation *call)
{
    for (int id; (id = next_flag(call)) != FLAG_END;)
        take_flag(submit, call, id);
    check_flags(submit, call);
    struct job_options *options = &submit->submission.options;
    const struct report_request *report = &submit->report;
    if (!options->footprint_only) {
        options->want_tables = submit->paths[FILE_ROWS] || report->slack || report->dump;
        options->want_phases = submit->activities || report->dump;
        options->want_selected = submit->paths[FILE_SELECTED];
    }
    submit->report.table_budget = table_budget(submit->submission.max_table_bytes);
    options->want_trace = submit->paths[FILE_TRACE];
}

static bool write_rows(FILE *out, const struct job_outcome *outcome, bool with_activities,
                       struct error *error)
{
    struct rows_writer writer = rows_write_begin(out, outcome->figures.tile_count);
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++) {
        const struct phase_result *result = &outcome->phases[i];
        struct activities *activities =
            with_activities ? activities_create(result->phase, result->table, error) : NULL;
        if (with_activities && !activities)
            return false;
        rows_write_phase(&writer, result->figures.id, result->table, activities);
        activities_free(activities);
    }
    rows_write_end(&writer);
    return true;
}

static void write_selected(FILE *out, const struct job_outcome *outcome)
{
    struct snapshot_writer writer = snapshot_write_begin(out, 3, outcome->figures.tile_count);
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++)
        snapshot_write_phase(&writer, outcome->phases[i].figures.id, outcome->phases[i].selected);
    snapshot_write_end(&writer);
}

/* None is put in its place until all are written. The report makes way for one that is stdout. */
static bool write_files(const struct submit_flags *submit, const struct job_outcome *outcome,
                        FILE **report, struct error *error)
{
    struct output files[FILE_COUNT] = {0};
    bool done = true;
    for (int i = 0; done && i < FILE_COUNT; i++) {
        done = !submit->paths[i] || output_open(&files[i], submit->paths[i], error);
        if (files[i].stream == stdout)
            *report = stderr;
    }
    if (done && files[FILE_ROWS].stream)
        done = write_rows(files[FILE_ROWS].stream, outcome, submit->activities, error);
    if (done && files[FILE_SELECTED].stream)
        write_selected(files[FILE_SELECTED].stream, outcome);
    if (done && files[FILE_TRACE].stream)
        trace_write(files[FILE_TRACE].stream, outcome);
    for (int i = FILE_COUNT - 1; i >= 0; i--) {
        done = done && (!files[i].stream || output_commit(&files[i], error));
        output_discard(&files[i]);
    }
    return done;
}

static bool allows_colour(void)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(no_colour && *no_colour) && terminal && strcmp(terminal, "dumb") != 0;
}

static bool write_report(FILE *out, const struct submit_flags *submit, const char *path,
                         const struct job_outcome *outcome, struct error *error)
{
    struct report_request request = submit->report;
    bool on_terminal = isatty(out == stderr ? STDERR_FILENO : STDOUT_FILENO);
    if (!submit->format_given)
        request.format = on_terminal ? FORMAT_TABLE : FORMAT_LINES;
    request.colour = on_terminal && allows_colour();
    json_t *name = message_text(path);
    request.snapshot = request.format == FORMAT_JSON ? json_string_value(name) : path;
    bool done = name ? report_write(out, &request, outcome, error) : error_no_memory(error);
    json_decref(name);
    return done;
}

static bool write_results(const struct submit_flags *submit, const char *path,
                          const struct job_outcome *outcome, struct error *error)
{
    uint32_t tiles = outcome->figures.tile_count;
    if (submit->report.dump && submit->report.dump_tile >= tiles)
        return error_set(error, ERROR_INPUT, "%s: --dump-tile %u: the last tile is %u",
                         submission_input_name(path), submit->report.dump_tile, tiles - 1);
    FILE *report = stdout;
    return write_files(submit, outcome, &report, error) &&
           write_report(report, submit, path, outcome, error);
}

static enum exit_status submit_file(const struct submit_flags *submit,
                                    const struct invocation *call)
{
    const char *path = call->operands[0];
    struct error error;
    for (int i = 0; i < FILE_COUNT; i++)
        if (submit->paths[i] && !output_check(submit->paths[i], path, &error))
            return command_fail(&error);
    struct job_outcome *outcome;
    enum exit_status status = submission_run(&submit->submission, call, path, &outcome);
    if (status == EXIT_DONE && !write_results(submit, path, outcome, &error))
        status = command_fail(&error);
    if (status == EXIT_DONE && !tables_fit(&outcome->figures, submit->report.table_budget, &error))
        command_warn(error.message);
    job_outcome_free(outcome);
    return status;
}

static enum exit_status run(struct invocation *call)
{
    struct submit_flags submit = {
        .submission = submission_default(),
        .report = {.options = &submit.submission.options, .start_ns = clock_ns()},
    };
    read_flags(&submit, call);
    enum exit_status status = submit_file(&submit, call);
    submission_free(&submit.submission);
    return status;
}

const struct command submit_command = {
    .name = "submit",
    .operands = "SNAPSHOT",
    .operand_count = 1,
    .summary = "schedule a snapshot's phases, and report on each",
    .flags = flags,
    .more_flags = submission_flags,
    .notes = "SNAPSHOT may be compressed with zstd, or - for stdin. An output file appears whole\n"
             "or not at all; if one is -, it goes to stdout and the report to stderr.",
    .run = run,
};
