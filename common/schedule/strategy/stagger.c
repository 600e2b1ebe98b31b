/*
 * The stagger strategy, for a family whose multicasts are in each other's way under R7: the
 * source of one must receive another into the element that it reads.
 *
 * Taken as one family, that needs two rounds, each with half of the tiles idle. Here one half
 * goes before the other multicasts and one half after them, and each region fills the time with
 * the rest of its data. It takes that first from the tiles that will be blocked later. The
 * staggered multicasts go in short slices, so that their senders can break off for other work.
 */
#include "common/base/heap.h"
#include "common/schedule/strategy/planner.h"

enum stagger_stage { STAGE_EARLY, STAGE_MAIN, STAGE_LATE, STAGES };

enum { DISLIKE_BLOCKED = 1 << 20 }; /* more than any other cost */

struct tile_state {
    uint32_t clusters_left[STAGES]; /* that it receives from */
    uint32_t staggered;             /* one such cluster outside the main stage, or NONE */
    bool sending, receiving;        /* for a staggered cluster, now */
};

struct stagger {
    struct planner planner;
    uint8_t *stages; /* by cluster */
    struct tile_state *tiles;
    float *dislike;
    int32_t slice;
};

/* It stands for all of the cluster's, whose receivers are nearly the same. */
static const struct stream *first_stream(const struct stagger *stagger, uint32_t cluster)
{
    return &stagger->planner.streams[*stagger->planner.clusters.items[cluster].streams];
}

static void find_staggered(struct stagger *stagger)
{
    for (uint32_t c = 0; c < stagger->planner.clusters.count; c++) {
        const struct stream *stream = first_stream(stagger, c);
        stagger->stages[c] = STAGE_MAIN;
        for (uint32_t r = 0; r < stream->receiver_count; r++) {
            if (stream->receivers[r].contested) {
                stagger->stages[c] = STAGES; /* to be decided */
                stagger->tiles[stream->receivers[r].tile].staggered = c;
            }
        }
    }
}

/* A cluster goes at the other end from the one that its source receives. */
static void choose_stages(struct stagger *stagger)
{
    uint8_t *stages = stagger->stages;
    for (uint32_t c = 0; c < stagger->planner.clusters.count; c++) {
        const struct stream *stream = first_stream(stagger, c);
        uint32_t rival = stream->contested ? stagger->tiles[stream->source].staggered : NONE;
        if (stages[c] == STAGES)
            stages[c] = rival != NONE && stages[rival] == STAGE_EARLY ? STAGE_LATE : STAGE_EARLY;
        if (stages[c] != STAGE_MAIN && rival != NONE && stages[rival] == STAGES)
            stages[rival] = (uint8_t)(STAGE_LATE - stages[c]);
        for (uint32_t r = 0; r < stream->receiver_count; r++)
            stagger->tiles[stream->receivers[r].tile].clusters_left[stages[c]]++;
    }
}

static void update_dislike(struct stagger *stagger, uint32_t tile)
{
    const struct tile_state *state = &stagger->tiles[tile];
    int dislike = (state->clusters_left[STAGE_LATE] ? 0 : DISLIKE_UNHURRIED) +
                  (state->sending ? DISLIKE_SENDING : 0) +
                  (state->receiving ? 2 * DISLIKE_SENDING : 0);
    stagger->dislike[tile] = (float)(state->clusters_left[STAGE_EARLY] ? DISLIKE_BLOCKED : dislike);
}

static void note_progress(struct stagger *stagger, uint32_t cluster, bool done)
{
    const struct stream *stream = first_stream(stagger, cluster);
    bool running = !done && stagger->stages[cluster] != STAGE_MAIN;
    if (stagger->stages[cluster] != STAGE_MAIN)
        stagger->tiles[stream->source].sending = running;
    update_dislike(stagger, stream->source);
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        struct tile_state *state = &stagger->tiles[stream->receivers[r].tile];
        state->clusters_left[stagger->stages[cluster]] -= done;
        state->receiving = running;
        update_dislike(stagger, stream->receivers[r].tile);
    }
}

static bool earlier_stages_done(struct stagger *stagger, uint32_t cluster)
{
    const struct stream *stream = first_stream(stagger, cluster);
    stagger->planner.draft->steps += 4;
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        for (int stage = STAGE_EARLY; stage < stagger->stages[cluster]; stage++)
            if (stagger->tiles[stream->receivers[r].tile].clusters_left[stage])
                return false;
    return true;
}

/* Lets a cluster send something, if it should, and returns when it is next to be asked. */
static int32_t serve(struct stagger *stagger, uint32_t cluster, int32_t now)
{
    struct planner *planner = &stagger->planner;
    const struct front *front = &planner->fronts[cluster];
    bool begun = front->begun, main = stagger->stages[cluster] == STAGE_MAIN;
    if (!begun && !earlier_stages_done(stagger, cluster))
        return now + stagger->slice;
    if (!begun)
        planner_open(planner, cluster);
    struct offer offer = planner_best_offer(planner, cluster);
    if (main && stagger->tiles[planner->streams[offer.stream].source].clusters_left[STAGE_EARLY])
        return now + stagger->slice;
    if (!main && offer.quote.start >= now)
        return offer.quote.start + 1; /* a main cluster that wants the sender by then goes first */
    planner_accept(planner, offer,
                   main || planner->attempt->keep_transfers ? MAX_ITEMS : stagger->slice);
    if (!begun || !front->stream_count)
        note_progress(stagger, cluster, !front->stream_count);
    return front->end + !main;
}

static void run_stagger(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    const struct component *component = attempt->component;
    uint32_t tile_count = attempt->problem->shape->phase->tile_count;
    struct stagger stagger = {
        .planner = planner_create(work, attempt),
        .tiles = NEW(work, struct tile_state, tile_count),
        .dislike = NEW(work, float, tile_count),
        .slice = max_i32(attempt->target / SLICES, SHORTEST_SLICE),
    };
    struct planner *planner = &stagger.planner;
    struct habit *habits = NEW(work, struct habit, planner->clusters.count);
    struct heap turns = {0};
    for (uint32_t c = 0; c < planner->clusters.count; c++) {
        habits[c] = (struct habit){attempt->seed * (c + 1), attempt->tuning.word_price,
                                   attempt->tuning.sweep};
        heap_push(work, &turns, 0, c);
    }
    stagger.stages = NEW(work, uint8_t, planner->clusters.count);
    for (uint32_t t = 0; t < component->tile_count; t++)
        stagger.tiles[component->tiles[t]] = (struct tile_state){.staggered = NONE};
    find_staggered(&stagger);
    choose_stages(&stagger);
    for (uint32_t t = 0; t < component->tile_count; t++)
        update_dislike(&stagger, component->tiles[t]);
    planner->dislike = stagger.dislike;
    planner_begin(planner, draft, habits);

    /* Waiting clusters ask again and again, so it gives up where it is clearly not the answer. */
    int32_t hopeless = (int32_t)min_i64(2 * (int64_t)attempt->target, attempt->limit);
    for (struct event turn; heap_pop(&turns, &turn);) {
        work_poll(work);
        if (turn.time > hopeless || planner->ports.horizon > hopeless) {
            draft->horizon = GAVE_UP;
            return;
        }
        int32_t next = serve(&stagger, turn.id, turn.time);
        if (planner->fronts[turn.id].stream_count)
            heap_push(work, &turns, next, turn.id);
    }
    planner_end(planner);
}

static bool suits(const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    return !component->dependent && component->multicast && component->contested;
}

const struct strategy strategy_stagger = {
    .name = "stagger",
    .run = run_stagger,
    .suits = suits,
    .usual = {.word_price = 2, .reach = PLANNER_REACH},
    .seeded = true,
};
