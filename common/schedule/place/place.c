#include "common/schedule/place/place.h"

#include <string.h>

#include "common/base/debug.h"
#include "common/schedule/encode/row.h"
#include "common/schedule/place/placer.h"

/* Latest component first, since it is the later ones that give way under R5. */
static int32_t place_components(struct placer *placer, const struct draft *drafts, int32_t *ends)
{
    const struct problem *problem = placer->problem;
    uint64_t *order = NEW(placer->work, uint64_t, problem->component_count);
    for (uint32_t c = 0; c < problem->component_count; c++)
        order[c] = (uint64_t)(INT32_MAX - drafts[c].horizon - drafts[c].lateness) << 32 | c;
    sort_keys(order, problem->component_count);
    int32_t horizon = replay_bookings(placer, drafts, ends);
    for (uint32_t i = 0; i < problem->component_count && horizon <= MAX_HORIZON; i++) {
        uint32_t c = (uint32_t)order[i];
        if (!drafts[c].bookings.count)
            ends[c] = append_runs(placer, &problem->components[c], &drafts[c]);
        horizon = max_i32(horizon, ends[c]);
    }
    return horizon;
}

static struct placer create_placer(struct work *work, const struct problem *problem,
                                   const struct draft *drafts, const bool *strict,
                                   struct plan **plan)
{
    int32_t horizon = 0;
    size_t messages = 0; /* each run may end in a cut */
    for (uint32_t c = 0; c < problem->component_count; c++) {
        horizon = max_i32(horizon, drafts[c].horizon);
        messages += drafts[c].bookings.count + (size_t)drafts[c].runs.count;
        if (drafts[c].runs.count)
            messages += problem->components[c].piece_count;
    }
    struct placer placer = {
        .work = work,
        .problem = problem,
        .strict = strict,
        .ports = ports_create(work, problem->shape),
        .marks = marks_create(work, problem, horizon, strict),
        .shortest = MAX_ITEMS,
    };
    for (uint32_t tile = 0; tile < problem->shape->phase->tile_count; tile++)
        ports_reset_tile(&placer.ports, tile);
    placer_begin_plan(&placer, plan, messages);
    return placer;
}

/* Makes strict the tiles on which a sendpicp cannot reach an even offset, and says if any are. */
static bool find_stuck_tiles(const struct phase *phase, const uint32_t *words, bool *strict)
{
    bool found = false;
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        found |= !words[tile] && !strict[tile];
        strict[tile] |= !words[tile];
    }
    return found;
}

enum { CHOOSY_ROUNDS = 3 }; /* after these, all tiles are made strict at once */

struct placement place_drafts(struct work *work, const struct problem *problem,
                              const struct draft *drafts, int32_t *ends, struct plan **plan)
{
    const struct phase *phase = problem->shape->phase;
    bool *strict = ZEROED(work, bool, phase->tile_count);
    for (int round = 0;; round++) {
        struct arena mark = work->scratch;
        if (round == CHOOSY_ROUNDS)
            memset(strict, true, phase->tile_count);
        struct placer placer = create_placer(work, problem, drafts, round ? strict : NULL, plan);
        int32_t horizon = place_components(&placer, drafts, ends);
        if (horizon > MAX_HORIZON)
            return (struct placement){.horizon = horizon};
        placer_finish_plan(&placer);
        if (placer.shortest >= ROOMY_ITEMS)
            return (struct placement){.horizon = horizon};
        const uint32_t *words = measure_rows(work, *plan, phase);
        if (!find_stuck_tiles(phase, words, strict))
            return (struct placement){horizon, words};
        debug_log("place: a sendpicp cannot reach an even offset, so placing again");
        arena_rewind(&work->scratch, mark);
    }
}
