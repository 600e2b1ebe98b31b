#include "common/estimate/survey.h"

#include <string.h>

#include "common/base/random.h"
#include "common/machine/geometry.h"

/* A tile's sending or receiving. */
struct surveyed_port {
    uint32_t parent;    /* in a union-find forest */
    int32_t head, tail; /* the least cycles before its first item, and after its last */
    int32_t latency;    /* of a sender: as in struct component_summary */
    int64_t items;
    uint64_t pattern;
};

struct surveyor {
    const struct shape *shape;
    bool select_widths;
    struct site *sites;
    struct surveyed_port *ports;
};

/* Transfers next to each other in the list, with one source, one width and the same receivers. */
struct series {
    const struct transfer *first, *end;
    int64_t items;
    uint64_t pattern;
};

static uint32_t send_port(uint32_t tile)
{
    return 2 * tile;
}

static uint32_t receive_port(uint32_t tile)
{
    return 2 * tile + 1;
}

static uint32_t root_of(struct surveyed_port *ports, uint32_t port)
{
    while (ports[port].parent != port)
        port = ports[port].parent = ports[ports[port].parent].parent;
    return port;
}

static bool continues(const struct phase *phase, const struct transfer *first,
                      const struct transfer *next)
{
    const uint16_t *tiles = &phase->destination_tiles[first->first_destination];
    const uint16_t *next_tiles = &phase->destination_tiles[next->first_destination];
    if (next->source != first->source || *next_tiles != *tiles || next->paired != first->paired ||
        next->destination_count != first->destination_count)
        return false;
    return first->destination_count == 1 ||
           memcmp(tiles, next_tiles, first->destination_count * sizeof *tiles) == 0;
}

static struct series series_from(const struct phase *phase, const struct transfer *first)
{
    const struct transfer *end = phase->transfers + phase->transfer_count;
    struct series series = {.first = first, .end = first};
    do
        series.items += series.end++->words >> first->paired;
    while (series.end < end && continues(phase, first, series.end));
    uint64_t count = (uint64_t)(series.end - first);
    series.pattern = random_mix((uint64_t)series.items << 32 ^ count << 13 ^
                                first->destination_count << 1U ^ first->paired);
    return series;
}

/* R7: a hash of how many of its accesses are to elements that are both read and written. */
static uint64_t contested_accesses(const struct shape *shape, uint32_t index)
{
    const struct transfer *transfer = &shape->phase->transfers[index];
    const uint32_t *written = &shape->write_elements[transfer->first_destination];
    uint64_t writes = 0;
    for (uint32_t r = 0; r < transfer->destination_count; r++)
        writes += written[r] != 0;
    return random_mix(writes << 1 | (shape->read_elements[index] != 0));
}

/* R9: a hash of how many whole pairs it goes to, and of its alignment if there are any. */
static uint64_t pairing(const struct phase *phase, const struct transfer *transfer)
{
    const uint16_t *tiles = &phase->destination_tiles[transfer->first_destination];
    uint64_t pairs = 0;
    for (uint32_t r = 1; r < transfer->destination_count; r++)
        pairs += tiles[r] == tile_partner(tiles[r - 1]);
    if (!pairs)
        return 0;
    uint32_t odd_source = phase->source_addresses[transfer->first_source] & WORD_BYTES;
    uint32_t odd_write = phase->destination_addresses[transfer->first_destination] & WORD_BYTES;
    return random_mix(pairs << 32 | odd_source << 1 | odd_write);
}

/* A hash of all else that the scheduler sees of a transfer. */
static uint64_t constraints_of(const struct surveyor *surveyor, const struct transfer *transfer)
{
    const struct shape *shape = surveyor->shape;
    uint32_t index = (uint32_t)(transfer - shape->phase->transfers);
    if (shape->dependent && shape->dependent[index])
        return random_mix(index + 1); /* a component with dependencies is like no other */
    uint64_t hash = transfer_is_patched(shape->phase, transfer);
    if (shape->read_elements)
        hash += contested_accesses(shape, index);
    if (surveyor->select_widths)
        hash += pairing(shape->phase, transfer);
    return hash * transfer->words;
}

static bool has_constraints(const struct surveyor *surveyor, const struct series *series)
{
    const struct shape *shape = surveyor->shape;
    return shape->dependent || shape->read_elements || shape->phase->iterations > 1 ||
           (surveyor->select_widths && series->first->destination_count > 1);
}

static void load_port(struct surveyed_port *port, const struct series *series, int32_t head,
                      int32_t tail)
{
    port->items += series->items;
    port->pattern += series->pattern;
    port->head = min_i32(port->head, head);
    port->tail = min_i32(port->tail, tail);
}

static void add_series(struct surveyor *surveyor, const struct series *series)
{
    const struct transfer *transfer = series->first;
    const uint16_t *tiles = &surveyor->shape->phase->destination_tiles[transfer->first_destination];
    struct surveyed_port *ports = surveyor->ports, *sender = &ports[send_port(transfer->source)];
    struct site from = surveyor->sites[transfer->source];
    uint32_t root = root_of(ports, send_port(transfer->source));
    int32_t start = 0, longest_delay = INT32_MIN, farthest_start = 0;
    for (uint32_t r = 0; r < transfer->destination_count; r++) {
        struct site to = surveyor->sites[tiles[r]];
        int32_t route = site_route(from, to);
        start = max_i32(start, 1 - route);
        if (route + to.lag > longest_delay) {
            longest_delay = route + to.lag;
            farthest_start = max_i32(0, 1 - route);
        }
        load_port(&ports[receive_port(tiles[r])], series, max_i32(route, 1) + to.lag, 0);
        ports[root_of(ports, receive_port(tiles[r]))].parent = root;
    }
    load_port(sender, series, farthest_start, longest_delay);
    sender->latency = max_i32(sender->latency, start + longest_delay);

    uint32_t lane = send_port(tile_partner(transfer->source));
    if (transfer->paired)
        load_port(&ports[lane], series, farthest_start, longest_delay);
    if (transfer->paired || (surveyor->select_widths && transfer->destination_count > 1))
        ports[root_of(ports, lane)].parent = root;
}

static void add_transfers(struct work *work, struct surveyor *surveyor)
{
    const struct phase *phase = surveyor->shape->phase;
    const struct transfer *next = phase->transfers;
    while (next < phase->transfers + phase->transfer_count) {
        work_poll(work);
        struct series series = series_from(phase, next);
        if (has_constraints(surveyor, &series))
            for (; next < series.end; next++)
                series.pattern += constraints_of(surveyor, next);
        add_series(surveyor, &series);
        next = series.end;
    }
}

static void summarize_port(struct component_summary *component, const struct surveyed_port *port,
                           bool receives)
{
    component->pattern += random_mix(port->pattern + receives);
    component->bound = max_i64(component->bound, port->head + port->items + port->tail);
    component->latency = max_i32(component->latency, port->latency);
    component->total_latency += port->latency;
}

static void summarize(struct work *work, struct survey *survey, struct surveyed_port *ports,
                      uint32_t tile_count)
{
    survey->component_of = KEEP(work, uint32_t, tile_count);
    survey->components = KEEP(work, struct component_summary, tile_count);
    uint32_t *numbers = NEW(work, uint32_t, 2 * tile_count); /* by root */
    memset(numbers, 0xff, 2 * tile_count * sizeof *numbers);
    for (uint32_t port = 0; port < 2 * tile_count; port++) {
        if (!ports[port].items)
            continue;
        survey->port_count++;
        uint32_t *number = &numbers[root_of(ports, port)];
        if (*number == NONE) {
            *number = survey->component_count++;
            survey->components[*number] = (struct component_summary){0};
        }
        bool receives = port == receive_port(port / 2);
        summarize_port(&survey->components[*number], &ports[port], receives);
        if (!receives)
            survey->component_of[port / 2] = *number;
    }
}

static void make_survey(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct survey *survey = argument;
    const struct shape *shape = survey->shape;
    uint32_t tile_count = shape->phase->tile_count;
    /* The last tile's partner has a lane to lend, even if it is not among the phase's tiles. */
    uint32_t port_count = 2 * (tile_count + 1);
    struct surveyor surveyor = {.shape = shape,
                                .select_widths = survey->select_widths,
                                .sites = NEW(work, struct site, tile_count),
                                .ports = NEW(work, struct surveyed_port, port_count)};
    for (uint32_t port = 0; port < port_count; port++)
        surveyor.ports[port] =
            (struct surveyed_port){.parent = port, .head = INT32_MAX, .tail = INT32_MAX};
    for (uint32_t tile = 0; tile < tile_count; tile++) {
        surveyor.sites[tile] = tile_site(tile);
        if (shape->contested[tile])
            surveyor.ports[receive_port(tile)].parent = send_port(tile);
    }
    add_transfers(work, &surveyor);
    summarize(work, survey, surveyor.ports, tile_count + 1);
}

bool survey_make(struct survey *survey, const struct shape *shape, bool select_widths,
                 const struct runner *runner, struct error *error)
{
    *survey = (struct survey){.shape = shape, .select_widths = select_widths};
    return work_run(runner, make_survey, survey, &survey->arena, error);
}

void survey_clear(struct survey *survey)
{
    arena_free(&survey->arena);
}
