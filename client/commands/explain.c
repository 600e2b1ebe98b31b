/* xschedctl explain: why a snapshot takes the cycles that it does, and what would help. */
#include "client/cli/analysis.h"
#include "common/report/explanation.h"

enum { FLAG_JSON = FLAG_LONG };

static const struct flag flags[] = {
    {FLAG_JSON, "json", NULL, "print one JSON object"},
    {0},
};

static enum exit_status print(const struct explanation *explanation,
                              const struct job_outcome *outcome, bool json)
{
    struct emitter emitter = {.out = stdout, .json = json};
    if (json)
        explanation_emit(&emitter, NULL, explanation, outcome);
    else
        explanation_print(stdout, explanation, outcome);
    struct error error;
    return emit_finish(&emitter, &error) ? EXIT_DONE : command_fail(&error);
}

static enum exit_status run(struct invocation *call)
{
    struct submission submission = submission_default();
    bool json = false;
    for (int id; (id = next_flag(call)) != FLAG_END;) {
        if (id == FLAG_JSON)
            json = true;
        else
            submission_take_flag(&submission, call, id);
    }
    analysis_check(&submission, call);
    submission.options.want_tables = submission.options.want_phases = true;

    const char *path = call->operands[0];
    struct job_outcome *outcome = NULL;
    struct explanation explanation = {0};
    enum exit_status status = submission_run(&submission, call, path, &outcome);
    if (status == EXIT_DONE)
        status = analysis_explain(&submission, call, path, outcome, &explanation);
    if (status == EXIT_DONE)
        status = print(&explanation, outcome, json);
    explanation_clear(&explanation);
    job_outcome_free(outcome);
    submission_free(&submission);
    return status;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "SNAPSHOT",
    .operand_count = 1,
    .summary = "say what binds the costliest phases, and rank what would shorten them",
    .flags = flags,
    .more_flags = submission_flags,
    .notes = "Each gain is measured by scheduling, against the flags that are given here.",
    .run = run,
};
