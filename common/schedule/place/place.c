/*
 * Components are placed latest first, since it is the later ones that give way under R5. Only
 * those that share a tile meet, so they go in waves that share none, each spread over the threads.
 * The room that each takes is counted first, so that all write straight into the plan.
 */
#include "common/schedule/place/place.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/debug.h"
#include "common/schedule/encode/row.h"
#include "common/schedule/place/placer.h"

enum { TASK_RECEIVES = 1 << 14 }; /* small components share a task, up to this many */

/* Some components of one wave. */
struct placing_task {
    uint32_t first, count; /* in the order */
    uint32_t wave;
    struct plan_room room;
    struct placer placer;
};

struct placing {
    const struct draft *drafts;
    int32_t *ends;
    const uint64_t *order; /* of the components with runs: the wave, then the component */
    LIST(struct placing_task) tasks;
    struct placing_task *wave; /* the first of those that are running */
};

static uint32_t join_wave(const struct component *component, uint32_t *waves_before)
{
    uint32_t wave = 0;
    for (uint32_t t = 0; t < component->tile_count; t++)
        wave = max_u32(wave, waves_before[component->tiles[t]]);
    for (uint32_t t = 0; t < component->tile_count; t++)
        waves_before[component->tiles[t]] = wave + 1;
    return wave;
}

/* Sets the order, and returns its length. */
static uint32_t order_components(const struct placer *placer, struct placing *placing)
{
    const struct problem *problem = placer->problem;
    const struct draft *drafts = placing->drafts;
    uint64_t *order = NEW(placer->work, uint64_t, problem->component_count);
    uint32_t *waves_before = ZEROED(placer->work, uint32_t, problem->shape->phase->tile_count);
    uint32_t count = 0;
    for (uint32_t c = 0; c < problem->component_count; c++)
        if (drafts[c].runs.count)
            order[count++] =
                (uint64_t)(INT32_MAX - drafts[c].horizon - drafts[c].lateness) << 32 | c;
    sort_keys(order, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t c = (uint32_t)order[i];
        order[i] = (uint64_t)join_wave(&problem->components[c], waves_before) << 32 | c;
    }
    sort_keys(order, count);
    placing->order = order;
    return count;
}

static void list_tasks(const struct placer *placer, struct placing *placing)
{
    uint32_t count = order_components(placer, placing);
    for (uint32_t i = 0; i < count;) {
        struct placing_task task = {i, 0, (uint32_t)(placing->order[i] >> 32), .placer = *placer};
        for (uint64_t receives = 0;
             i < count && placing->order[i] >> 32 == task.wave && receives < TASK_RECEIVES; i++)
            receives += placer->problem->components[(uint32_t)placing->order[i]].receive_count;
        task.count = i - task.first;
        *APPEND(placer->work, placing->tasks) = task;
    }
}

static void add_room(struct plan_room *room, struct plan_room more)
{
    room->messages += more.messages;
    room->subset_size += more.subset_size;
}

static void count_task(struct work *work, void *argument, size_t index)
{
    const struct placing *placing = argument;
    struct placing_task *task = &placing->tasks.items[index];
    task->placer.work = work;
    for (uint32_t i = task->first; i < task->first + task->count; i++) {
        uint32_t c = (uint32_t)placing->order[i];
        add_room(&task->room, room_for_runs(&task->placer, &task->placer.problem->components[c],
                                            &placing->drafts[c]));
    }
}

static void place_task(struct work *work, void *argument, size_t index)
{
    const struct placing *placing = argument;
    struct placing_task *task = &placing->wave[index];
    struct placer placer = task->placer;
    placer.work = work;
    for (uint32_t i = task->first; i < task->first + task->count; i++) {
        uint32_t c = (uint32_t)placing->order[i];
        placing->ends[c] =
            append_runs(&placer, &placer.problem->components[c], &placing->drafts[c]);
    }
    assert(placer.next <= task->placer.next + task->room.messages);
    task->placer.shortest = placer.shortest;
}

static struct plan *allocate_plan(struct work *work, struct plan_room room)
{
    struct plan *plan = NULL;
    if (room.messages <= UINT32_MAX && room.subset_size <= INT32_MAX)
        plan = block_allocate(plan_size((uint32_t)room.messages, (uint32_t)room.subset_size));
    if (!plan)
        work_out_of_memory(work);
    *plan = (struct plan){.format = PLAN_FORMAT,
                          .message_count = (uint32_t)room.messages,
                          .subset_size = (uint32_t)room.subset_size};
    return plan;
}

/* Makes the plan, and points the placer at the bookings' part of it, and each task's at its own. */
static void share_out_plan(struct placer *placer, struct placing *placing, struct plan **plan)
{
    const struct problem *problem = placer->problem;
    struct plan_room used = {.subset_size = 1}; /* index 0 is taken */
    for (uint32_t c = 0; c < problem->component_count; c++)
        add_room(&used, room_for_bookings(placer, &problem->components[c], &placing->drafts[c]));
    struct plan_room all = used;
    work_spread(placer->work, placing->tasks.count, count_task, placing);
    for (uint32_t t = 0; t < placing->tasks.count; t++)
        add_room(&all, placing->tasks.items[t].room);
    if (all.subset_size == 1)
        all.subset_size = 0;

    free(*plan);
    *plan = NULL;
    *plan = allocate_plan(placer->work, all);
    placer->next = (*plan)->messages;
    placer->subsets = (uint16_t *)(void *)&(*plan)->messages[all.messages];
    placer->next_subset = 1;
    if (all.subset_size)
        placer->subsets[0] = 0;
    for (uint32_t t = 0; t < placing->tasks.count; t++) {
        struct placing_task *task = &placing->tasks.items[t];
        task->placer = *placer;
        task->placer.next += used.messages;
        task->placer.next_subset = (uint32_t)used.subset_size;
        add_room(&used, task->room);
    }
}

/* Returns the horizon. */
static int32_t place_components(struct placer *placer, const struct draft *drafts, int32_t *ends,
                                struct plan **plan)
{
    struct placing placing = {.drafts = drafts, .ends = ends};
    list_tasks(placer, &placing);
    share_out_plan(placer, &placing, plan);
    int32_t horizon = replay_bookings(placer, drafts, ends);
    if (horizon > MAX_HORIZON)
        return horizon;
    for (uint32_t first = 0, end = 0; first < placing.tasks.count; first = end) {
        placing.wave = &placing.tasks.items[first];
        while (end < placing.tasks.count && placing.tasks.items[end].wave == placing.wave->wave)
            end++;
        work_spread(placer->work, end - first, place_task, &placing);
    }
    for (uint32_t t = 0; t < placing.tasks.count; t++)
        placer->shortest = min_i32(placer->shortest, placing.tasks.items[t].placer.shortest);
    for (uint32_t c = 0; c < placer->problem->component_count; c++)
        horizon = max_i32(horizon, ends[c]);
    return horizon;
}

static struct placer create_placer(struct work *work, const struct problem *problem,
                                   const struct draft *drafts, const bool *strict)
{
    int32_t horizon = 0;
    for (uint32_t c = 0; c < problem->component_count; c++)
        horizon = max_i32(horizon, drafts[c].horizon);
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
        struct placer placer = create_placer(work, problem, drafts, round ? strict : NULL);
        int32_t horizon = place_components(&placer, drafts, ends, plan);
        if (horizon > MAX_HORIZON)
            return (struct placement){.horizon = horizon};
        if (placer.shortest >= ROOMY_ITEMS)
            return (struct placement){.horizon = horizon};
        const uint32_t *words = measure_rows(work, *plan, phase);
        if (!find_stuck_tiles(phase, words, strict))
            return (struct placement){horizon, words};
        debug_log("place: a sendpicp cannot reach an even offset, so placing again");
        arena_rewind(&work->scratch, mark);
    }
}
