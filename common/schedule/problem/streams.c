/* Groups transfers into streams, which run back to back at no cost and are far fewer. */
#include <string.h>

#include "common/base/random.h"
#include "common/base/util.h"
#include "common/schedule/problem/problem.h"

struct site *chip_sites(struct work *work, uint32_t tile_count)
{
    struct site *sites = NEW(work, struct site, tile_count);
    for (uint32_t tile = 0; tile < tile_count; tile++)
        sites[tile] = tile_site(tile);
    return sites;
}

static void locate_receivers(const struct problem *problem, struct stream *stream)
{
    int32_t total = 0, longest = 0;
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        struct receiver *receiver = &stream->receivers[r];
        receiver_locate(receiver, problem->sites, stream->source, stream->paired);
        receiver->contested = false;
        stream->divisible &= receiver->tile != stream->source; /* R2 */
        total += receiver_delay(receiver);
        longest = max_i32(longest, receiver_delay(receiver));
    }
    stream->mean_delay = (float)total / (float)stream->receiver_count;
    stream->tail = (int16_t)(longest + SETTLE_CYCLES);
}

static void mark_contested(const struct shape *shape, struct stream *stream)
{
    for (uint32_t i = 0; i < stream->piece_count; i++) {
        const uint32_t *written = &shape->write_elements[stream->pieces[i].first_destination];
        stream->contested |= shape->read_elements[stream->pieces[i].transfer] != 0;
        for (uint32_t r = 0; r < stream->receiver_count; r++)
            stream->receivers[r].contested |= written[stream->receivers[r].rank] != 0;
    }
}

void problem_add_stream(struct work *work, struct problem *problem, struct stream stream)
{
    const struct shape *shape = problem->shape;
    const struct phase *phase = shape->phase;
    stream.items = 0;
    stream.contested = stream.patched = false;
    for (uint32_t i = 0; i < stream.piece_count; i++)
        stream.items += piece_items(&stream, &stream.pieces[i]);
    for (uint32_t i = 0; phase->iterations > 1 && i < stream.piece_count; i++)
        stream.patched |= transfer_is_patched(phase, &phase->transfers[stream.pieces[i].transfer]);
    stream.partial =
        stream.receiver_count < phase->transfers[stream.pieces->transfer].destination_count;
    stream.dependent = shape->dependent && shape->dependent[stream.pieces[0].transfer];
    stream.divisible = stream.receiver_count > 1 + stream.paired && !stream.patched;
    locate_receivers(problem, &stream);
    if (shape->read_elements)
        mark_contested(shape, &stream);
    *APPEND(work, problem->streams) = stream;
}

/* Transfers that are next to each other in the list, and belong to one stream. */
struct bunch {
    uint32_t first, count, words;
    uint32_t group;
};

/* The transfers of one stream to be. */
struct group {
    uint32_t first_transfer, count, words;
};

struct grouping {
    const struct shape *shape;
    LIST(struct bunch) bunches;
    struct group *groups;
    uint32_t group_count;
    uint32_t *slots; /* a hash table of the groups that may still grow */
    uint32_t slot_mask;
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

static uint32_t *find_slot(const struct grouping *grouping, const struct transfer *transfer)
{
    const struct phase *phase = grouping->shape->phase;
    uint64_t key = transfer->source;
    for (uint32_t d = 0; d < transfer->destination_count; d++)
        key = key * 2053 + phase->destination_tiles[transfer->first_destination + d];
    for (uint32_t at = (uint32_t)random_mix(key);; at++) {
        uint32_t *slot = &grouping->slots[at & grouping->slot_mask];
        if (*slot == NONE ||
            same_ports(phase, transfer, &phase->transfers[grouping->groups[*slot].first_transfer]))
            return slot;
    }
}

static bool is_dependent(const struct shape *shape, uint32_t transfer)
{
    return shape->dependent && shape->dependent[transfer];
}

static void find_bunches(struct work *work, struct grouping *grouping)
{
    const struct shape *shape = grouping->shape;
    const struct phase *phase = shape->phase;
    for (uint32_t i = 0; i < phase->transfer_count;) {
        const struct transfer *first = &phase->transfers[i];
        struct bunch bunch = {.first = i, .words = first->words};
        bool alone = is_dependent(shape, i++);
        for (; !alone && i < phase->transfer_count && bunch.words <= MAX_STREAM_ITEMS - MAX_ITEMS &&
               !is_dependent(shape, i) && same_ports(phase, first, &phase->transfers[i]);
             i++)
            bunch.words += phase->transfers[i].words;
        bunch.count = i - bunch.first;
        *APPEND(work, grouping->bunches) = bunch;
    }
}

static void group_bunches(struct work *work, struct grouping *grouping)
{
    size_t size = 4;
    while (size < 2 * (size_t)grouping->bunches.count)
        size *= 2;
    grouping->slots = memset(NEW(work, uint32_t, size), 0xff, size * sizeof(uint32_t));
    grouping->slot_mask = (uint32_t)(size - 1);
    grouping->groups = NEW(work, struct group, grouping->bunches.count);
    for (uint32_t b = 0; b < grouping->bunches.count; b++) {
        struct bunch *bunch = &grouping->bunches.items[b];
        uint32_t alone = NONE, *slot = &alone;
        if (!is_dependent(grouping->shape, bunch->first))
            slot = find_slot(grouping, &grouping->shape->phase->transfers[bunch->first]);
        if (*slot == NONE || grouping->groups[*slot].words + bunch->words > MAX_STREAM_ITEMS) {
            *slot = grouping->group_count++;
            grouping->groups[*slot] = (struct group){.first_transfer = bunch->first};
        }
        grouping->groups[*slot].count += bunch->count;
        grouping->groups[*slot].words += bunch->words;
        bunch->group = *slot;
    }
}

/* Returns the pieces of all groups, one group after another. */
static struct piece *sort_pieces(struct work *work, const struct grouping *grouping)
{
    const struct phase *phase = grouping->shape->phase;
    uint32_t *next = NEW(work, uint32_t, grouping->group_count + 1);
    for (uint32_t g = 0; g < grouping->group_count; g++)
        next[g] = grouping->groups[g].count;
    counts_to_starts(next, grouping->group_count);
    struct piece *pieces = NEW(work, struct piece, phase->transfer_count);
    for (uint32_t b = 0; b < grouping->bunches.count; b++) {
        struct bunch bunch = grouping->bunches.items[b];
        struct piece *piece = &pieces[next[bunch.group]];
        next[bunch.group] += bunch.count;
        for (uint32_t i = bunch.first; i < bunch.first + bunch.count; i++)
            *piece++ = (struct piece){i, phase->transfers[i].first_destination, 0,
                                      (uint16_t)phase->transfers[i].words};
    }
    return pieces;
}

static void add_group(struct work *work, struct problem *problem, const struct piece *pieces,
                      uint32_t count)
{
    const struct phase *phase = problem->shape->phase;
    const struct transfer *transfer = &phase->transfers[pieces->transfer];
    struct receiver *receivers = NEW(work, struct receiver, transfer->destination_count);
    for (uint16_t rank = 0; rank < transfer->destination_count; rank++)
        receivers[rank] = (struct receiver){
            .tile = phase->destination_tiles[transfer->first_destination + rank], .rank = rank};
    problem_add_stream(work, problem,
                       (struct stream){.pieces = pieces,
                                       .piece_count = count,
                                       .receivers = receivers,
                                       .receiver_count = transfer->destination_count,
                                       .source = transfer->source,
                                       .paired = transfer->paired});
}

struct problem *problem_create(struct work *work, const struct shape *shape)
{
    struct grouping grouping = {.shape = shape};
    find_bunches(work, &grouping);
    group_bunches(work, &grouping);
    const struct piece *pieces = sort_pieces(work, &grouping);
    work_poll(work);

    struct problem *problem = NEW(work, struct problem, 1);
    *problem = (struct problem){
        .shape = shape,
        .sites = chip_sites(work, shape->phase->tile_count),
        .variant = "",
        .streams = {NEW(work, struct stream, grouping.group_count), 0, grouping.group_count},
    };
    for (uint32_t g = 0; g < grouping.group_count; g++) {
        add_group(work, problem, pieces, grouping.groups[g].count);
        pieces += grouping.groups[g].count;
    }
    problem_complete(work, problem);
    return problem;
}
