/* Groups transfers into streams, which run back to back at no cost and are far fewer. */
#include <string.h>

#include "common/base/random.h"
#include "common/schedule/problem/problem.h"

/* The two passes over all transfers are spread over threads, in slices of about this many. */
enum { SLICE_TRANSFERS = 1 << 16 };

/* Transfers that are next to each other in the list, and belong to one stream. */
struct bunch {
    uint32_t first, count, words;
    uint32_t ports; /* a hash of its source and receivers */
    uint32_t next;  /* in its group */
};

/* The bunches of one stream to be. */
struct group {
    uint32_t first_bunch, last_bunch;
    uint32_t count, words;
};

struct bunches {
    LIST(struct bunch) list;
};

struct grouping {
    struct problem *problem;
    const struct shape *shape;
    struct piece *pieces; /* by transfer */
    struct bunches *slices;
    uint32_t slice_count;
    struct bunch *bunches;
    uint32_t bunch_count;
    struct group *groups;
    uint32_t group_count;
};

static inline bool same_ports(const struct phase *phase, const struct transfer *a,
                              const struct transfer *b)
{
    const uint16_t *left = &phase->destination_tiles[a->first_destination];
    const uint16_t *right = &phase->destination_tiles[b->first_destination];
    return a->source == b->source && a->destination_count == b->destination_count &&
           a->paired == b->paired && *left == *right &&
           (a->destination_count == 1 || !memcmp(left, right, a->destination_count * sizeof *left));
}

static uint32_t hash_ports(const struct phase *phase, const struct transfer *transfer)
{
    uint64_t key = transfer->source;
    for (uint32_t d = 0; d < transfer->destination_count; d++)
        key = key * 2053 + phase->destination_tiles[transfer->first_destination + d];
    return (uint32_t)random_mix(key);
}

static bool is_dependent(const struct shape *shape, uint32_t transfer)
{
    return shape->dependent && shape->dependent[transfer];
}

/* Also makes the slice's pieces. */
static void find_bunches(struct work *work, void *argument, size_t slice)
{
    const struct grouping *grouping = argument;
    const struct shape *shape = grouping->shape;
    const struct phase *phase = shape->phase;
    struct bunches found = {0};
    uint32_t i = (uint32_t)slice * SLICE_TRANSFERS;
    for (uint32_t end = min_u32(i + SLICE_TRANSFERS, phase->transfer_count); i < end;) {
        const struct transfer *first = &phase->transfers[i];
        struct bunch bunch = {.first = i, .ports = hash_ports(phase, first), .next = NONE};
        uint32_t last = is_dependent(shape, i) ? i + 1 : end;
        do {
            const struct transfer *transfer = &phase->transfers[i];
            grouping->pieces[i] =
                (struct piece){i, transfer->first_destination, 0, (uint16_t)transfer->words};
            bunch.words += transfer->words;
        } while (++i < last && same_ports(phase, first, &phase->transfers[i]) &&
                 bunch.words <= MAX_STREAM_ITEMS - MAX_ITEMS && !is_dependent(shape, i));
        bunch.count = i - bunch.first;
        *APPEND(work, found.list) = bunch;
    }
    found.list.items =
        work_copy(work, &work->kept, found.list.items, found.list.count * sizeof(struct bunch));
    grouping->slices[slice] = found;
}

static void join_slices(struct work *work, struct grouping *grouping)
{
    size_t count = 0;
    for (uint32_t i = 0; i < grouping->slice_count; i++)
        count += grouping->slices[i].list.count;
    grouping->bunches = NEW(work, struct bunch, count);
    for (const struct bunches *slice = grouping->slices;
         slice < grouping->slices + grouping->slice_count; slice++) {
        memcpy(&grouping->bunches[grouping->bunch_count], slice->list.items,
               slice->list.count * sizeof(struct bunch));
        grouping->bunch_count += slice->list.count;
    }
}

/* In a hash table of the groups that may still grow. */
static uint32_t *find_slot(const struct grouping *grouping, uint32_t *slots, size_t mask,
                           const struct bunch *bunch)
{
    const struct phase *phase = grouping->shape->phase;
    for (uint32_t at = bunch->ports;; at++) {
        uint32_t *slot = &slots[at & mask];
        if (*slot == NONE)
            return slot;
        const struct bunch *other = &grouping->bunches[grouping->groups[*slot].first_bunch];
        if (other->ports == bunch->ports &&
            same_ports(phase, &phase->transfers[bunch->first], &phase->transfers[other->first]))
            return slot;
    }
}

static void group_bunches(struct work *work, struct grouping *grouping)
{
    size_t size = 4;
    while (size < 2 * (size_t)grouping->bunch_count)
        size *= 2;
    uint32_t *slots = memset(NEW(work, uint32_t, size), 0xff, size * sizeof(uint32_t));
    grouping->groups = NEW(work, struct group, grouping->bunch_count);
    for (uint32_t b = 0; b < grouping->bunch_count; b++) {
        const struct bunch *bunch = &grouping->bunches[b];
        uint32_t alone = NONE, *slot = &alone;
        if (!is_dependent(grouping->shape, bunch->first))
            slot = find_slot(grouping, slots, size - 1, bunch);
        if (*slot == NONE || grouping->groups[*slot].words + bunch->words > MAX_STREAM_ITEMS) {
            *slot = grouping->group_count++;
            grouping->groups[*slot] = (struct group){b, b, bunch->count, bunch->words};
            continue;
        }
        struct group *group = &grouping->groups[*slot];
        group->last_bunch = grouping->bunches[group->last_bunch].next = b;
        group->count += bunch->count;
        group->words += bunch->words;
    }
}

/* Most groups are one bunch, whose pieces can stay where they are. */
static const struct piece *gather_pieces(struct work *work, const struct grouping *grouping,
                                         const struct group *group)
{
    const struct bunch *bunches = grouping->bunches;
    if (group->first_bunch == group->last_bunch)
        return &grouping->pieces[bunches[group->first_bunch].first];
    struct piece *pieces = KEEP(work, struct piece, group->count), *next = pieces;
    for (uint32_t b = group->first_bunch; b != NONE; b = bunches[b].next) {
        memcpy(next, &grouping->pieces[bunches[b].first], bunches[b].count * sizeof *next);
        next += bunches[b].count;
    }
    return pieces;
}

static struct stream make_stream(struct work *work, const struct grouping *grouping,
                                 const struct group *group)
{
    const struct phase *phase = grouping->shape->phase;
    const struct transfer *transfer =
        &phase->transfers[grouping->bunches[group->first_bunch].first];
    struct stream stream = {
        .pieces = gather_pieces(work, grouping, group),
        .piece_count = group->count,
        .items = (int32_t)(group->words >> transfer->paired),
        .receivers = KEEP(work, struct receiver, transfer->destination_count),
        .receiver_count = transfer->destination_count,
        .source = transfer->source,
        .paired = transfer->paired,
    };
    for (uint16_t rank = 0; rank < stream.receiver_count; rank++)
        stream.receivers[rank] = (struct receiver){
            .tile = phase->destination_tiles[transfer->first_destination + rank], .rank = rank};
    return complete_stream(grouping->problem, stream);
}

static void make_streams(struct work *work, void *argument, size_t slice)
{
    const struct grouping *grouping = argument;
    size_t count = grouping->group_count, slices = grouping->slice_count;
    for (size_t g = count * slice / slices; g < count * (slice + 1) / slices; g++)
        grouping->problem->streams.items[g] = make_stream(work, grouping, &grouping->groups[g]);
}

struct problem *problem_create(struct work *work, const struct shape *shape)
{
    const struct phase *phase = shape->phase;
    struct problem *problem = NEW(work, struct problem, 1);
    *problem = (struct problem){
        .shape = shape, .sites = chip_sites(work, phase->tile_count), .variant = ""};
    struct grouping grouping = {
        .problem = problem,
        .shape = shape,
        .pieces = NEW(work, struct piece, phase->transfer_count),
        .slice_count = (phase->transfer_count + SLICE_TRANSFERS - 1) / SLICE_TRANSFERS,
    };
    grouping.slices = NEW(work, struct bunches, grouping.slice_count);
    work_spread(work, grouping.slice_count, find_bunches, &grouping);
    join_slices(work, &grouping);
    group_bunches(work, &grouping);
    problem->streams.items = NEW(work, struct stream, grouping.group_count);
    problem->streams.count = problem->streams.room = grouping.group_count;
    work_spread(work, grouping.slice_count, make_streams, &grouping);
    problem_complete(work, problem);
    return problem;
}
