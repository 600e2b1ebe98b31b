/*
 * The families strategy, for multicasts.
 *
 * A multicast waits for the last of its receivers, so tiles that listen together must stay in
 * step. Every tile therefore finishes one family of disjoint clusters before it begins the next,
 * and within a family the cluster that is furthest behind chooses next.
 *
 * Clusters meet only through their senders, so a further pass changes the habits of just those
 * that ended late. That converges much sooner than starting afresh.
 */
#include "common/base/heap.h"
#include "common/base/random.h"
#include "common/schedule/strategy/planner.h"

struct families {
    struct planner planner;
    uint32_t *fillers;    /* by tile: the cluster of the copies that it receives, or NONE */
    struct habit *habits; /* by cluster */
    uint64_t random;
    int32_t limit; /* a pass that others learn from must run to its end */
};

/* A tile hears nothing while it multicasts. It sends all at once, and that time takes its copies.
 */
static void send_and_fill(struct planner *planner, struct offer offer, uint32_t fillers)
{
    while (!planner_accept(planner, offer, MAX_ITEMS) && planner->ports.horizon <= MAX_HORIZON)
        offer = planner_offer_of(planner, offer.stream);
    int32_t until =
        planner->sent[offer.stream].end + (int32_t)planner->streams[offer.stream].mean_delay;
    while (planner->fronts[fillers].stream_count) {
        struct offer copy = planner_best_offer(planner, fillers);
        int32_t delay = receiver_delay(planner->streams[copy.stream].receivers);
        struct piece piece = planner_piece(planner, copy.stream);
        if (copy.quote.start + delay + piece_items(&planner->streams[copy.stream], &piece) / 2 >
            until)
            return;
        planner_accept(planner, copy, MAX_ITEMS);
    }
}

static void run_family(struct families *families, uint32_t family)
{
    struct planner *planner = &families->planner;
    struct heap behind = {0};
    for (uint32_t c = 0; c < planner->clusters.count; c++)
        if (planner->clusters.items[c].family == family && planner->fronts[c].stream_count)
            heap_push(planner->work, &behind, planner_open(planner, c), c);
    for (struct event next;
         planner->ports.horizon <= families->limit && heap_pop(&behind, &next);) {
        work_poll(planner->work);
        struct offer offer = planner_best_offer(planner, next.id);
        const struct stream *stream = &planner->streams[offer.stream];
        if (stream->receiver_count > 1 && !stream->filler &&
            families->fillers[stream->source] != NONE)
            send_and_fill(planner, offer, families->fillers[stream->source]);
        else
            planner_accept(planner, offer, MAX_ITEMS);
        if (planner->fronts[next.id].stream_count)
            heap_push(planner->work, &behind, planner->fronts[next.id].end, next.id);
    }
}

static void run_pass(struct families *families, struct draft *draft)
{
    struct planner *planner = &families->planner;
    uint32_t count = planner->clusters.family_count;
    planner_begin(planner, draft, families->habits);
    for (uint32_t i = 0; i < count; i++)
        run_family(families, planner->attempt->tuning.reversed ? count - 1 - i : i);
    run_family(families, count);
    planner_end(planner);
}

/* Copies that fit in no silence go last of all, in a family of their own. */
static void set_fillers_aside(struct families *families)
{
    struct planner *planner = &families->planner;
    const struct component *component = planner->attempt->component;
    families->fillers =
        NEW(planner->work, uint32_t, planner->attempt->problem->shape->phase->tile_count);
    for (uint32_t t = 0; t < component->tile_count; t++)
        families->fillers[component->tiles[t]] = NONE;
    for (uint32_t c = 0; c < planner->clusters.count; c++) {
        const struct stream *stream = &planner->streams[*planner->clusters.items[c].streams];
        if (stream->filler) {
            for (uint32_t r = 0; r < stream->receiver_count; r++)
                families->fillers[stream->receivers[r].tile] = c;
            planner->clusters.items[c].family = planner->clusters.family_count;
        }
    }
}

/* When the last of a cluster's tiles is done with the whole phase. */
static int32_t cluster_end(const struct planner *planner, uint32_t cluster)
{
    const struct stream *stream = &planner->streams[*planner->clusters.items[cluster].streams];
    int32_t end = 0;
    for (const struct receiver *r = stream->receivers;
         r < stream->receivers + stream->receiver_count; r++)
        end = max_i32(end, planner->ports.tiles[r->tile].receive_free + r->lag + SETTLE_CYCLES);
    return end;
}

static void change_late_habits(struct families *families, int32_t best)
{
    const struct planner *planner = &families->planner;
    int32_t late = best - 1 - (best - planner->attempt->target) / 4;
    for (uint32_t c = 0; c < planner->clusters.count; c++) {
        if (cluster_end(planner, c) < late)
            continue;
        float share = (float)random_below(&families->random, 5) / 4;
        families->habits[c] = (struct habit){random_next(&families->random),
                                             planner->attempt->tuning.word_price * share,
                                             random_below(&families->random, SWEEPS)};
    }
}

static void keep_if_better(struct draft *best, const struct draft *draft)
{
    best->steps += draft->steps;
    if (best->runs.count && (draft->horizon > best->horizon ||
                             (draft->horizon == best->horizon && draft->words >= best->words)))
        return;
    best->runs = draft->runs;
    best->horizon = draft->horizon;
    best->words = draft->words;
}

static void run_families(struct work *work, const struct attempt *attempt, struct draft *best)
{
    struct families families = {.planner = planner_create(work, attempt), .random = attempt->seed};
    families.limit = attempt->tuning.retries ? MAX_HORIZON : attempt->limit;
    struct clusters *clusters = &families.planner.clusters;
    colour_clusters(work, attempt->component, attempt->problem->shape->phase->tile_count, clusters);
    set_fillers_aside(&families);
    families.habits = NEW(work, struct habit, clusters->count);
    for (uint32_t c = 0; c < clusters->count; c++)
        families.habits[c] = (struct habit){attempt->seed ? random_next(&families.random) : 0,
                                            attempt->tuning.word_price, attempt->tuning.sweep};
    for (uint32_t pass = 0;; pass++) {
        struct arena mark = work->scratch;
        struct draft draft = {0};
        run_pass(&families, &draft);
        keep_if_better(best, &draft);
        if (pass == attempt->tuning.retries || best->horizon <= attempt->good_enough)
            return;
        change_late_habits(&families, best->horizon);
        if (best->runs.items != draft.runs.items)
            arena_rewind(&work->scratch, mark);
    }
}

static bool suits(const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    return !component->dependent && component->multicast;
}

const struct strategy strategy_families = {
    .name = "families",
    .run = run_families,
    .suits = suits,
    .usual = {.word_price = 2, .reach = PLANNER_REACH},
    .seeded = true,
};
