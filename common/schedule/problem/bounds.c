/* Horizons that no schedule of a problem's streams can beat. docs/scheduler.md has the proofs. */
#include "common/base/util.h"
#include "common/schedule/problem/problem.h"

/* A port cannot start before `head`, works for `items`, and the phase goes on for `tail`. */
struct port_load {
    int64_t items;
    int32_t head, tail;
};

static void add_load(struct port_load *load, int32_t head, int32_t items, int32_t tail)
{
    load->head = load->items ? min_i32(load->head, head) : head;
    load->tail = load->items ? min_i32(load->tail, tail) : tail;
    load->items += items;
}

/* R3: every receiver's X is at least 1. */
static int32_t first_start(const struct stream *stream)
{
    int32_t start = 0;
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        start = max_i32(start, 1 - stream->receivers[r].route);
    return start;
}

static void bound_by_ports(struct work *work, struct problem *problem)
{
    uint32_t tile_count = problem->shape->phase->tile_count;
    struct port_load *sends = ZEROED(work, struct port_load, 2 * tile_count);
    struct port_load *writes = sends + tile_count;
    for (uint32_t s = 0; s < problem->streams.count; s++) {
        const struct stream *stream = &problem->streams.items[s];
        int32_t start = first_start(stream), tail = max_i32(stream->tail, 0);
        add_load(&sends[stream->source], start, stream->items, tail);
        if (stream->paired)
            add_load(&sends[tile_partner(stream->source)], start, stream->items, tail);
        for (uint32_t r = 0; r < stream->receiver_count; r++)
            add_load(&writes[stream->receivers[r].tile],
                     start + receiver_delay(&stream->receivers[r]), stream->items, SETTLE_CYCLES);
    }
    for (const struct port_load *load = sends; load < sends + 2 * tile_count; load++) {
        problem->endpoint_bound = max_i64(problem->endpoint_bound, load->items);
        problem->lower_bound = max_i64(problem->lower_bound, load->items + load->head + load->tail);
    }
}

static void load_elements(struct problem *problem, int64_t *loads, uint32_t elements, int32_t items)
{
    for (; elements; elements &= elements - 1) {
        int64_t *load = &loads[__builtin_ctz(elements)];
        *load += items;
        problem->lower_bound = max_i64(problem->lower_bound, *load);
    }
}

static void bound_by_elements(struct work *work, struct problem *problem)
{
    const struct shape *shape = problem->shape;
    int64_t *loads = ZEROED(work, int64_t, (size_t)shape->phase->tile_count * ELEMENT_COUNT);
    for (uint32_t s = 0; s < problem->streams.count; s++) {
        const struct stream *stream = &problem->streams.items[s];
        for (uint32_t i = 0; i < stream->piece_count; i++) {
            const struct piece *piece = &stream->pieces[i];
            const uint32_t *written = &shape->write_elements[piece->first_destination];
            int32_t items = piece_items(stream, piece);
            load_elements(problem, &loads[stream->source * ELEMENT_COUNT],
                          shape->read_elements[piece->transfer], items);
            for (uint32_t r = 0; r < stream->receiver_count; r++)
                load_elements(problem, &loads[stream->receivers[r].tile * ELEMENT_COUNT],
                              written[stream->receivers[r].rank], items);
        }
    }
}

static const struct receiver *find_receiver(const struct stream *stream, uint32_t tile)
{
    uint32_t low = 0, high = stream->receiver_count - 1U;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (stream->receivers[middle].tile < tile)
            low = middle + 1;
        else
            high = middle;
    }
    return stream->receivers[low].tile == tile ? &stream->receivers[low] : NULL;
}

/* The least time from a leader's end to its follower's start, whichever hazard ties them. */
static int32_t least_wait(const struct stream *leader, const struct stream *follower)
{
    int32_t wait = leader->source == follower->source ? 0 : INT32_MAX;
    const struct receiver *written = find_receiver(leader, follower->source);
    if (written)
        wait = min_i32(wait, receiver_delay(written) + SETTLE_CYCLES);
    const struct receiver *overwrites = find_receiver(follower, leader->source);
    if (overwrites)
        wait = min_i32(wait, -receiver_delay(overwrites));
    for (uint32_t r = 0; r < follower->receiver_count; r++) {
        const struct receiver *shared = find_receiver(leader, follower->receivers[r].tile);
        if (shared) /* one is enough: the two keep their order on every port that they share */
            return min_i32(wait, shared->route - follower->receivers[r].route);
    }
    return wait;
}

static void bound_by_chains(struct work *work, struct problem *problem)
{
    const struct shape *shape = problem->shape;
    int64_t *starts = ZEROED(work, int64_t, problem->streams.count);
    for (uint32_t s = 0; s < problem->streams.count; s++) {
        const struct stream *stream = &problem->streams.items[s];
        if (!stream->dependent)
            continue;
        int64_t end = max_i64(starts[s], first_start(stream)) + stream->items;
        problem->lower_bound = max_i64(problem->lower_bound, end + stream->tail);
        const uint32_t *edges = &shape->follower_starts[stream->pieces->transfer];
        for (uint32_t e = edges[0]; e < edges[1]; e++) {
            uint32_t follower = problem->stream_of[shape->followers[e]];
            starts[follower] = max_i64(starts[follower],
                                       end + least_wait(stream, &problem->streams.items[follower]));
        }
    }
}

void problem_find_bounds(struct work *work, struct problem *problem)
{
    struct arena mark = work->scratch;
    bound_by_ports(work, problem);
    if (problem->shape->read_elements)
        bound_by_elements(work, problem);
    if (problem->shape->dependent)
        bound_by_chains(work, problem);
    arena_rewind(&work->scratch, mark);
}
