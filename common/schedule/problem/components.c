/*
 * Splits a problem into components, which can be searched apart. A tile's two ports belong
 * together only if R7 ties them, and that also covers every dependency. R5 ties them on all tiles,
 * but costs a cycle or two, and is left to placement.
 */
#include <string.h>

#include "common/schedule/problem/problem.h"

/* A union-find forest over the ports: 2t sends on tile t, and 2t + 1 receives. */
static uint32_t find_root(uint32_t *parents, uint32_t port)
{
    while (parents[port] != port)
        port = parents[port] = parents[parents[port]];
    return port;
}

static uint32_t *join_ports(struct work *work, const struct problem *problem)
{
    uint32_t port_count = 2 * problem->shape->phase->tile_count;
    uint32_t *parents = NEW(work, uint32_t, port_count);
    for (uint32_t port = 0; port < port_count; port++)
        parents[port] = problem->shape->contested[port / 2] ? port & ~1U : port;
    for (uint32_t s = 0; s < problem->streams.count; s++) {
        const struct stream *stream = &problem->streams.items[s];
        uint32_t root = find_root(parents, 2U * stream->source);
        if (stream->paired)
            parents[find_root(parents, 2 * tile_partner(stream->source))] = root;
        for (uint32_t r = 0; r < stream->receiver_count; r++)
            parents[find_root(parents, 2U * stream->receivers[r].tile + 1)] = root;
    }
    return parents;
}

/* Returns each port's component, or NONE. They are numbered in list order. */
static uint32_t *number_components(struct work *work, struct problem *problem)
{
    uint32_t port_count = 2 * problem->shape->phase->tile_count;
    uint32_t *parents = join_ports(work, problem);
    uint32_t *numbers = memset(NEW(work, uint32_t, port_count), 0xff, port_count * sizeof *numbers);
    for (uint32_t s = 0; s < problem->streams.count; s++) {
        uint32_t root = find_root(parents, 2U * problem->streams.items[s].source);
        if (numbers[root] == NONE)
            numbers[root] = problem->component_count++;
    }
    for (uint32_t port = 0; port < port_count; port++)
        numbers[port] = numbers[find_root(parents, port)];
    return numbers;
}

static void deal_streams(struct work *work, struct problem *problem, const uint32_t *numbers)
{
    uint32_t *next = ZEROED(work, uint32_t, problem->component_count + 1);
    for (uint32_t s = 0; s < problem->streams.count; s++)
        next[numbers[2 * problem->streams.items[s].source]]++;
    counts_to_starts(next, problem->component_count);

    struct stream *sorted = NEW(work, struct stream, problem->streams.count);
    for (uint32_t c = 0; c < problem->component_count; c++)
        problem->components[c].streams = &sorted[next[c]];
    for (uint32_t s = 0; s < problem->streams.count; s++) {
        const struct stream *stream = &problem->streams.items[s];
        uint32_t number = numbers[2 * stream->source];
        struct component *component = &problem->components[number];
        if (stream->dependent)
            problem->stream_of[stream->pieces->transfer] = next[number];
        sorted[next[number]++] = *stream;
        component->stream_count++;
        component->piece_count += stream->piece_count;
        component->receive_count += stream->piece_count * stream->receiver_count;
        component->unicast_count += is_plain_unicast(stream);
        component->multicast |= stream->receiver_count > 1;
        component->divisible |= stream->divisible;
        component->contested |= stream->contested;
        component->dependent |= stream->dependent;
    }
    problem->streams.items = sorted;
    problem->streams.room = problem->streams.count;
}

static bool brings_new_tile(const uint32_t *numbers, uint32_t port)
{
    return numbers[port] != NONE && (port % 2 == 0 || numbers[port] != numbers[port - 1]);
}

static void deal_tiles(struct work *work, struct problem *problem, const uint32_t *numbers)
{
    uint32_t port_count = 2 * problem->shape->phase->tile_count;
    uint32_t *starts = ZEROED(work, uint32_t, problem->component_count + 1);
    for (uint32_t port = 0; port < port_count; port++)
        if (brings_new_tile(numbers, port))
            starts[numbers[port]]++;
    counts_to_starts(starts, problem->component_count);

    uint16_t *tiles = NEW(work, uint16_t, starts[problem->component_count]);
    for (uint32_t port = 0; port < port_count; port++) {
        if (brings_new_tile(numbers, port)) {
            struct component *component = &problem->components[numbers[port]];
            uint32_t other = numbers[port ^ 1];
            component->shares_tiles |= other != NONE && other != numbers[port];
            component->tiles = &tiles[starts[numbers[port]]];
            tiles[starts[numbers[port]] + component->tile_count++] = (uint16_t)(port / 2);
        }
    }
}

void problem_complete(struct work *work, struct problem *problem)
{
    const uint32_t *numbers = number_components(work, problem);
    problem->components = ZEROED(work, struct component, problem->component_count);
    if (problem->shape->dependent)
        problem->stream_of = NEW(work, uint32_t, problem->shape->phase->transfer_count);
    deal_streams(work, problem, numbers);
    deal_tiles(work, problem, numbers);
    work_poll(work);
    problem_find_bounds(work, problem);
}
