/*
 * The verifier knows nothing of how rows were made. Its passes, and where each rule is kept:
 *
 *     each pair of rows      row.c       R1, R2, R5, R6, R12   words to sends and controls
 *                            select.c    R3, R9                mux controls to selections
 *                            receive.c   R4, R6, R9, R10       selections to receives
 *                            ports.c     R7, R8, R9
 *                            plain_row.c                       the first three at once, in vectors
 *     across tiles           link.c      R2, R3, R9            each receive to its send
 *     against the phase      match.c     R11, where order cannot matter
 *                            replay.c    R11, for all else, and to explain a fault
 */
#include "common/verify/verify.h"

#include <stdlib.h>

#include "common/verify/fault.h"
#include "common/verify/match.h"
#include "common/verify/replay.h"
#include "common/verify/spread.h"

enum { LEAST_SPREAD_WRITES = 16384 };

struct verifier {
    const struct phase *phase;
    const struct row_table *table;
    const struct runner *runner;
    struct error *error;
    struct timeline *timeline;
    struct match match;
    bool match_ready;
    atomic_bool needs_replay;
};

static bool check_dimensions(const struct phase *phase, const struct row_table *table,
                             struct error *error)
{
    if (table->tile_count != phase->tile_count)
        return error_set(error, ERROR_INPUT, "there are rows for %u tiles, but the snapshot has %u",
                         table->tile_count, phase->tile_count);
    if (table->iterations == phase->iterations)
        return true;
    for (uint32_t tile = 0; tile < table->tile_count; tile++)
        if (table->patch_starts[tile + 1] != table->patch_starts[tile])
            return FAULT(error, "R12", tile, 0, "a patch has %u values for %u iterations",
                         table->iterations, phase->iterations);
    return true;
}

static bool check_horizon(const struct row_table *table, struct error *error)
{
    uint32_t longest = 0, horizon = 0;
    for (uint32_t tile = 0; tile < table->tile_count; tile++) {
        if (table->tile_cycles[tile] > horizon) {
            horizon = table->tile_cycles[tile];
            longest = tile;
        }
    }
    if (table->horizon != horizon)
        return FAULT(error, "table", longest, horizon,
                     "the longest row ends here, but the phase is said to last %u cycles",
                     table->horizon);
    return true;
}

/* A tile is matched as soon as it is linked, while the sends that it names are in the cache. */
static bool link_and_match(void *context, uint32_t first, uint32_t end, struct error *error)
{
    struct verifier *verifier = context;
    size_t room = 1;
    for (uint32_t tile = first; tile < end; tile++) {
        size_t size = match_room(&verifier->match, tile);
        room = size > room ? size : room;
    }
    uint64_t *spare = malloc(room * sizeof *spare);
    if (!spare)
        return error_no_memory(error);
    bool linked = true;
    for (uint32_t tile = first; linked && tile < end; tile++) {
        if (!match_room(&verifier->match, tile))
            continue;
        linked = timeline_link(verifier->timeline, tile, error);
        if (linked && !verifier->needs_replay && !match_tile(&verifier->match, tile, spare))
            verifier->needs_replay = true;
    }
    free(spare);
    return linked;
}

/* The two sides are prepared apart, and so can be at once. */
static void prepare_side(void *argument, size_t index)
{
    struct verifier *verifier = argument;
    if (index == 0)
        verifier->match_ready = match_init(&verifier->match, verifier->phase);
    else
        verifier->timeline = timeline_decode(verifier->table, verifier->runner, verifier->error);
}

static bool check_timeline(struct verifier *verifier, struct error *error)
{
    verifier->match.timeline = verifier->timeline;
    if (!verifier->match_ready)
        return error_no_memory(error);
    return spread_tiles(verifier->table, verifier->runner, link_and_match, verifier, error) &&
           timeline_check_listeners(verifier->timeline, error);
}

bool verify_table(const struct phase *phase, const struct row_table *table,
                  const struct runner *runner, struct error *error)
{
    if (!check_dimensions(phase, table, error))
        return false;
    struct verifier verifier = {.phase = phase,
                                .table = table,
                                .runner = runner,
                                .error = error,
                                .needs_replay = phase->longest > MAX_MATCH_WORDS};
    bool large = phase->destination_count >= LEAST_SPREAD_WRITES;
    runner_for_each(runner_if(runner, large), 2, prepare_side, &verifier);
    bool passed =
        verifier.timeline && check_horizon(table, error) && check_timeline(&verifier, error);
    match_destroy(&verifier.match);
    if (passed && verifier.needs_replay)
        passed = replay_check(phase, verifier.timeline, runner, error);
    timeline_free(verifier.timeline);
    return passed;
}
