/*
 * A phase lasts as long as its busiest pair, so it gains only if every busy pair does. Each phase
 * gets a goal, at first its ideal, and a pair pays a penalty for what it needs beyond each goal.
 * Pairs swap tiles while that lowers the penalties. Then the weightiest phase that has missed its
 * goal settles for what it has, which leaves the others free to pursue theirs.
 */
#include "common/analysis/partners.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/debug.h"
#include "common/base/util.h"
#include "common/machine/geometry.h"

enum {
    LEAST_GAIN = 32, /* cycles; pairing costs as much in formats and gaps */
    MOST_SWEEPS = 3, /* for one set of goals */
};

struct goal {
    const struct traffic *traffic;
    float weight;
    float cycles; /* the goal itself */
    float range;  /* from the ideal up to the phase's cycles with nothing paired */
    float level;  /* what the partners in hand give */
};

struct matcher {
    struct work *work;
    const struct partner_request *request;
    LIST(struct goal) goals;
    uint32_t *partner;
    float *penalty;          /* by tile, with its partner */
    float *shared, *rows[2]; /* by tile, for the pair in hand */
    int64_t steps;
};

/* With no branch and no care for NaN, so that loops over it vectorize. */
static inline float larger(float a, float b)
{
    return (a + b + fabsf(a - b)) * 0.5F;
}

/*
 * Both tiles take a paired message in half the time. Without scratch, that is only what both
 * receive; with it, either takes a copy of the other's. A paired send uses both lanes.
 */
static inline float pair_cycles(bool scratch, float received_a, float received_b, float shared,
                                float sent)
{
    float unshared = scratch ? received_a + received_b : 2 * larger(received_a, received_b);
    return larger(unshared - shared, sent) / 2;
}

/* It grows faster than the excess, which evens out the pairs of a goal that none can reach. */
static inline float penalty_of(float cycles, float goal, float weight, float per_range)
{
    float excess = larger(cycles - goal, 0);
    return weight * excess * (1 + excess * per_range);
}

static float cycles_with_partner(const struct matcher *matcher, const struct goal *goal, uint32_t a)
{
    const struct traffic *traffic = goal->traffic;
    uint32_t b = matcher->partner[a];
    if (b >= matcher->request->tile_count)
        return larger(traffic->received[a], traffic->sent[a]);
    return pair_cycles(matcher->request->scratch, traffic->received[a], traffic->received[b],
                       traffic_shared(traffic, a, b), traffic->sent[a] + traffic->sent[b]);
}

/* Sets every level and penalty, and returns the program's cycles. */
static float take_stock(struct matcher *matcher)
{
    uint32_t tiles = matcher->request->tile_count;
    float total = 0;
    memset(matcher->penalty, 0, tiles * sizeof *matcher->penalty);
    for (uint32_t g = 0; g < matcher->goals.count; g++) {
        struct goal *goal = &matcher->goals.items[g];
        goal->level = goal->traffic->least_cycles;
        for (uint32_t tile = 0; tile < tiles; tile++) {
            float cycles = cycles_with_partner(matcher, goal, tile);
            goal->level = larger(goal->level, cycles);
            matcher->penalty[tile] +=
                penalty_of(cycles, goal->cycles, goal->weight, 1 / goal->range);
        }
        total += goal->weight * goal->level;
        matcher->steps -= 8 * (int64_t)tiles;
    }
    return total;
}

ALWAYS_INLINE void add_penalties(float *restrict row, const float *restrict shared,
                                 const struct goal *goal, uint32_t a, uint32_t room, bool scratch)
{
    const float *restrict received = goal->traffic->received, *restrict sent = goal->traffic->sent;
    float received_a = received[a], sent_a = sent[a];
    float cycles = goal->cycles, weight = goal->weight, per_range = 1 / goal->range;
    for (uint32_t b = 0; b < room; b++)
        row[b] +=
            penalty_of(pair_cycles(scratch, received_a, received[b], shared[b], sent_a + sent[b]),
                       cycles, weight, per_range);
}

/* The penalty of tile a with each other tile. */
static void fill_row(struct matcher *matcher, uint32_t a, float *row)
{
    uint32_t room = padded_tiles(matcher->request->tile_count);
    memset(row, 0, room * sizeof *row);
    for (uint32_t g = 0; g < matcher->goals.count; g++) {
        const struct goal *goal = &matcher->goals.items[g];
        if (goal->cycles >= goal->traffic->least_cycles + goal->range)
            continue;
        memset(matcher->shared, 0, room * sizeof *matcher->shared);
        matcher->steps -= room + traffic_add_shared(goal->traffic, a, matcher->shared);
        if (matcher->request->scratch)
            add_penalties(row, matcher->shared, goal, a, room, true);
        else
            add_penalties(row, matcher->shared, goal, a, room, false);
    }
}

static bool may_join(const struct partner_request *request, uint32_t a, uint32_t b)
{
    return !request->pinned[a] || !request->pinned[b];
}

static void join(struct matcher *matcher, uint32_t a, uint32_t b, float penalty)
{
    matcher->partner[a] = b;
    matcher->partner[b] = a;
    matcher->penalty[a] = matcher->penalty[b] = penalty;
}

/* Makes the best swap between this tile's pair and any other, if one helps. */
static bool improve_pair(struct matcher *matcher, uint32_t a)
{
    const struct partner_request *request = matcher->request;
    uint32_t b = matcher->partner[a], best = NONE;
    float *with_a = matcher->rows[0], *with_b = matcher->rows[1];
    fill_row(matcher, a, with_a);
    fill_row(matcher, b, with_b);
    float least = matcher->penalty[a] * 0.999F - 1; /* a gain that rounding cannot explain */
    for (uint32_t c = 0; c < request->tile_count; c++) {
        uint32_t d = matcher->partner[c];
        if (request->wedded[c])
            continue;
        float after = with_a[c] + with_b[d] - matcher->penalty[c];
        if (after < least && c != a && c != b && may_join(request, a, c) &&
            may_join(request, b, d)) {
            least = after;
            best = c;
        }
    }
    if (best == NONE)
        return false;
    uint32_t d = matcher->partner[best];
    join(matcher, a, best, with_a[best]);
    join(matcher, b, d, with_b[d]);
    return true;
}

static bool sweep(struct matcher *matcher)
{
    bool improved = false;
    for (uint32_t a = 0; a < matcher->request->tile_count && matcher->steps > 0; a++) {
        work_poll(matcher->work);
        if (a < matcher->partner[a] && !matcher->request->wedded[a] && matcher->penalty[a] > 0)
            improved |= improve_pair(matcher, a);
    }
    return improved;
}

/* False if every phase has reached its goal. */
static bool settle_one_goal(struct matcher *matcher)
{
    struct goal *weightiest = NULL;
    for (uint32_t g = 0; g < matcher->goals.count; g++) {
        struct goal *goal = &matcher->goals.items[g];
        if (goal->level > goal->cycles &&
            (!weightiest || goal->weight * goal->range > weightiest->weight * weightiest->range))
            weightiest = goal;
    }
    if (weightiest)
        weightiest->cycles = weightiest->level;
    return weightiest;
}

static void set_goals(struct matcher *matcher)
{
    const struct partner_request *request = matcher->request;
    for (uint32_t p = 0; p < request->phase_count; p++) {
        const struct traffic *traffic = &request->phases[p].traffic;
        float unpaired = 0;
        for (uint32_t tile = 0; tile < request->tile_count; tile++)
            unpaired = larger(unpaired, larger(traffic->received[tile], traffic->sent[tile]));
        struct goal goal = {.traffic = traffic,
                            .weight = request->phases[p].weight,
                            .cycles = traffic->least_cycles + LEAST_GAIN,
                            .range = unpaired - traffic->least_cycles};
        if (goal.range > 2 * LEAST_GAIN)
            *APPEND(matcher->work, matcher->goals) = goal;
    }
}

struct ranked_tile {
    const uint32_t *clubs; /* by phase, its main club */
    uint32_t phase_count, tile;
};

static int by_clubs(const void *left, const void *right)
{
    const struct ranked_tile *a = left, *b = right;
    for (uint32_t p = 0; p < a->phase_count; p++)
        if (a->clubs[p] != b->clubs[p])
            return a->clubs[p] < b->clubs[p] ? -1 : 1;
    return a->tile < b->tile ? -1 : 1;
}

/* Sorts the tiles by their clubs, weightiest phase first, and joins neighbours. */
static void join_alike(struct matcher *matcher)
{
    const struct partner_request *request = matcher->request;
    struct ranked_tile *ranked = NEW(matcher->work, struct ranked_tile, request->tile_count);
    uint32_t count = 0;
    for (uint32_t tile = 0; tile < request->tile_count; tile++) {
        if (request->wedded[tile] || request->pinned[tile] || request->pinned[tile_partner(tile)])
            continue;
        uint32_t *clubs = NEW(matcher->work, uint32_t, request->phase_count);
        for (uint32_t p = 0; p < request->phase_count; p++)
            clubs[p] = traffic_main_club(&request->phases[p].traffic, tile);
        ranked[count++] = (struct ranked_tile){clubs, request->phase_count, tile};
    }
    qsort(ranked, count, sizeof *ranked, by_clubs);
    for (uint32_t i = 0; i < count; i += 2)
        join(matcher, ranked[i].tile, ranked[i + 1].tile, 0);
}

static float all_penalties(struct matcher *matcher)
{
    float sum = 0;
    take_stock(matcher);
    for (uint32_t tile = 0; tile < matcher->request->tile_count; tile++)
        sum += matcher->penalty[tile];
    return sum;
}

/*
 * Swaps are dear, so they start from the better of two guesses. On a tie, partners that are alike
 * win, since they let whole groups sit together.
 */
static void choose_start(struct matcher *matcher, const uint32_t *given)
{
    float as_given = all_penalties(matcher);
    join_alike(matcher);
    if (all_penalties(matcher) > as_given)
        memcpy(matcher->partner, given, matcher->request->tile_count * sizeof *given);
}

const uint32_t *choose_partners(struct work *work, const struct partner_request *request)
{
    uint32_t tiles = request->tile_count, room = padded_tiles(tiles);
    struct matcher matcher = {
        .work = work,
        .request = request,
        .partner = NEW(work, uint32_t, tiles),
        .penalty = NEW(work, float, tiles),
        .shared = NEW(work, float, room),
        .rows = {NEW(work, float, room), NEW(work, float, room)},
        .steps = request->steps,
    };
    for (uint32_t tile = 0; tile < tiles; tile++)
        matcher.partner[tile] = tile_partner(tile);
    set_goals(&matcher);

    const uint32_t *best = work_copy(work, &work->scratch, matcher.partner, tiles * sizeof *best);
    float least = take_stock(&matcher);
    debug_log("partners: %u phases could gain; as given they need %.0f cycles", matcher.goals.count,
              (double)least);
    choose_start(&matcher, best);
    float at_start = take_stock(&matcher);
    if (at_start <= least) {
        least = at_start;
        best = work_copy(work, &work->scratch, matcher.partner, tiles * sizeof *best);
    }
    while (matcher.steps > 0) {
        for (int i = 0; i < MOST_SWEEPS && sweep(&matcher); i++)
            continue;
        float total = take_stock(&matcher);
        debug_log("partners: %.0f cycles, with %lld steps left", (double)total,
                  (long long)matcher.steps);
        if (total < least - LEAST_GAIN) {
            least = total;
            best = work_copy(work, &work->scratch, matcher.partner, tiles * sizeof *best);
        }
        if (!settle_one_goal(&matcher))
            break;
        take_stock(&matcher);
    }
    return best;
}
