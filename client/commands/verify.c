#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/command.h"
#include "client/files/checked_rows.h"
#include "common/snapshot/scratch.h"

enum { FLAG_PHASE = FLAG_LONG, FLAG_FIRST_ITERATION_ONLY, FLAG_SCRATCH };

static const struct flag flags[] = {
    {FLAG_PHASE, "phase", "ID", "only this phase; may be repeated"},
    {FLAG_FIRST_ITERATION_ONLY, "first-iteration-only", NULL,
     "keep only each transfer's first source address"},
    {FLAG_SCRATCH, "scratch", "ADDRESS:BYTES", "memory on each tile that rows may overwrite"},
    {0},
};

static void print_phase(const struct phase_figures *figures)
{
    const struct solution *solution = &figures->solution;
    printf("phase=%u transfers=%u destinations=%u horizonCycles=%u rowWords=%u maximumRowWords=%u "
           "firstActivitySpanCycles=%u rowFingerprint=%016" PRIx64
           " patchWords=%u invariants=PASS\n",
           figures->id, figures->transfers, figures->destinations, solution->horizon,
           solution->row_words, solution->maximum_row_words, solution->first_activity_span,
           solution->table.low, solution->patch_words);
}

/* `ids` has room for one from each argument. */
static struct job_options read_flags(struct invocation *call, uint32_t *ids)
{
    struct error error;
    struct job_options options = {.phase_ids = ids};
    for (int id; (id = next_flag(call)) != FLAG_END;) {
        if (id == FLAG_PHASE)
            ids[options.phase_id_count++] = (uint32_t)flag_integer(call, 0, UINT32_MAX);
        if (id == FLAG_SCRATCH && !scratch_parse(call->value, &options.scratch, &error))
            usage_error(call, "%s", error.message);
        options.first_iteration_only |= id == FLAG_FIRST_ITERATION_ONLY;
    }
    if (strcmp(call->operands[0], "-") == 0 && strcmp(call->operands[1], "-") == 0)
        usage_error(call, "only one of the two files can be stdin");
    return options;
}

static enum exit_status run(struct invocation *call)
{
    struct error error;
    uint32_t *ids = calloc((size_t)call->argc, sizeof *ids);
    if (!ids) {
        error_no_memory(&error);
        return command_fail(&error);
    }
    struct job_options options = read_flags(call, ids);
    struct job_outcome *outcome =
        checked_rows_read(call->operands[0], call->operands[1], &options, 0, &error);
    free(ids);
    if (!outcome)
        return command_fail(&error);
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++)
        print_phase(&outcome->phases[i].figures);
    job_outcome_free(outcome);
    return EXIT_DONE;
}

const struct command verify_command = {
    .name = "verify",
    .operands = "SNAPSHOT ROWS.json",
    .operand_count = 2,
    .summary = "check anyone's rows against a snapshot and the machine's rules",
    .flags = flags,
    .notes =
        "It needs no daemon. Either file may be compressed with zstd, or - for stdin. The first\n"
        "broken rule is named with its phase, tile and cycle, and the exit status is then 1.",
    .run = run,
};
