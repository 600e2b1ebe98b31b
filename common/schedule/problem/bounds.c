/* Horizons that no schedule of a problem's streams can beat. docs/scheduler.md has the proofs. */
#include "common/base/util.h"
#include "common/schedule/problem/problem.h"

/* A port cannot start before `head`, works for `items`, and the phase goes on for `tail`. */
struct port_load {
    int64_t items;
    int32_t head, tail;
    int32_t whole_head; /* if no multicast is split */
    uint32_t modes;     /* of a receiver: a bit for each that it needs */
};

static inline void add_load(struct port_load *load, struct port_load more)
{
    load->items += more.items;
    load->head = min_i32(load->head, more.head);
    load->tail = min_i32(load->tail, more.tail);
    load->whole_head = min_i32(load->whole_head, more.whole_head);
    load->modes |= more.modes;
}

/* R3: the receiver's X is at least 1. */
static int32_t first_start(const struct receiver *receiver)
{
    return max_i32(0, 1 - receiver->route);
}

/* The first S of a stream's items on their way to its farthest receiver, and to all at once. */
struct first_starts {
    int32_t farthest, whole;
};

static inline struct first_starts first_starts(const struct stream *stream)
{
    struct first_starts starts = {0, 0};
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        const struct receiver *receiver = &stream->receivers[r];
        starts.whole = max_i32(starts.whole, first_start(receiver));
        if (receiver_delay(receiver) + SETTLE_CYCLES == stream->tail)
            starts.farthest = max_i32(starts.farthest, first_start(receiver));
    }
    if (!stream->divisible)
        starts.farthest = starts.whole;
    return starts;
}

static void load_ports(struct port_load *sends, struct port_load *writes,
                       const struct stream *stream)
{
    struct first_starts starts = first_starts(stream);
    struct port_load send = {stream->items, starts.farthest, max_i32(stream->tail, 0), starts.whole,
                             0};
    add_load(&sends[stream->source], send);
    if (stream->paired)
        add_load(&sends[tile_partner(stream->source)], send);
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        const struct receiver *receiver = &stream->receivers[r];
        int32_t start = stream->divisible ? first_start(receiver) : starts.whole;
        add_load(&writes[receiver->tile],
                 (struct port_load){stream->items, start + receiver_delay(receiver), SETTLE_CYCLES,
                                    starts.whole + receiver_delay(receiver), 1U << receiver->mode});
    }
}

/* R10: with no unpaired message to put between them, two paired modes are a lag apart. */
static int32_t mode_changes(uint32_t modes, struct site site)
{
    bool several = modes & (modes - 1);
    return several && !(modes & 1U << MODE_UNPAIRED) ? site.lag : 0;
}

static void bound_by_ports(struct work *work, struct problem *problem)
{
    uint32_t tile_count = problem->shape->phase->tile_count;
    struct port_load *loads = NEW(work, struct port_load, 2 * tile_count);
    for (uint32_t port = 0; port < 2 * tile_count; port++)
        loads[port] = (struct port_load){0, INT32_MAX, INT32_MAX, INT32_MAX, 0};
    for (uint32_t s = 0; s < problem->streams.count; s++)
        load_ports(loads, loads + tile_count, &problem->streams.items[s]);
    for (uint32_t port = 0; port < 2 * tile_count; port++) {
        const struct port_load *load = &loads[port];
        if (!load->items)
            continue;
        int64_t rest =
            load->items + mode_changes(load->modes, problem->sites[port % tile_count]) + load->tail;
        problem->endpoint_bound = max_i64(problem->endpoint_bound, load->items);
        problem->lower_bound = max_i64(problem->lower_bound, load->head + rest);
        problem->whole_bound = max_i64(problem->whole_bound, load->whole_head + rest);
    }
}

static void load_elements(struct problem *problem, int64_t *loads, uint32_t elements, int32_t items)
{
    for (; elements; elements &= elements - 1) {
        int64_t *load = &loads[__builtin_ctz(elements)];
        *load += items;
        problem->lower_bound = max_i64(problem->lower_bound, *load + SETTLE_CYCLES);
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

static void bound_by_chains(struct work *work, struct problem *problem)
{
    const struct shape *shape = problem->shape;
    int64_t *starts = ZEROED(work, int64_t, problem->streams.count);
    for (uint32_t s = 0; s < problem->streams.count; s++) {
        const struct stream *stream = &problem->streams.items[s];
        if (!stream->dependent)
            continue;
        int64_t end =
            max_i64(starts[s], stream->divisible ? 0 : first_starts(stream).whole) + stream->items;
        problem->lower_bound = max_i64(problem->lower_bound, end + stream->tail);
        const uint32_t *edges = &shape->follower_starts[stream->pieces->transfer];
        for (uint32_t e = edges[0]; e < edges[1]; e++) {
            uint32_t follower = problem->stream_of[shape->followers[e]];
            starts[follower] =
                max_i64(starts[follower],
                        end + follower_waits(stream, &problem->streams.items[follower]).least);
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
    problem->whole_bound = max_i64(problem->whole_bound, problem->lower_bound);
    arena_rewind(&work->scratch, mark);
}
