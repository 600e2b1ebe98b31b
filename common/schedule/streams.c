/* Groups transfers into streams, which run back to back at no cost and are far fewer. */
#include <string.h>

#include "common/base/random.h"
#include "common/base/util.h"
#include "common/schedule/problem.h"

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
    locate_receivers(problem, &stream);
    if (shape->read_elements)
        mark_contested(shape, &stream);
    *APPEND(work, problem->streams) = stream;
}

/* The transfers of one stream to be. */
struct group {
    uint32_t first_transfer, count, words;
};

struct grouping {
    const struct shape *shape;
    LIST(struct group) groups;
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
            same_ports(phase, transfer,
                       &phase->transfers[grouping->groups.items[*slot].first_transfer]))
            return slot;
    }
}

static void create_slots(struct work *work, struct grouping *grouping)
{
    const struct phase *phase = grouping->shape->phase;
    size_t changes = 1, size = 4;
    for (uint32_t i = 1; i < phase->transfer_count; i++)
        changes += !same_ports(phase, &phase->transfers[i - 1], &phase->transfers[i]);
    while (size < 2 * changes)
        size *= 2;
    grouping->slots = memset(NEW(work, uint32_t, size), 0xff, size * sizeof(uint32_t));
    grouping->slot_mask = (uint32_t)(size - 1);
}

/* Returns each transfer's group. */
static uint32_t *group_transfers(struct work *work, struct grouping *grouping)
{
    const struct phase *phase = grouping->shape->phase;
    const bool *dependent = grouping->shape->dependent;
    uint32_t *group_of = NEW(work, uint32_t, phase->transfer_count), *slot = NULL, alone;
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        const struct transfer *transfer = &phase->transfers[i];
        if (dependent && dependent[i]) {
            alone = NONE;
            slot = &alone;
        } else if (!slot || slot == &alone || !same_ports(phase, transfer - 1, transfer)) {
            slot = find_slot(grouping, transfer);
        }
        if (*slot == NONE || grouping->groups.items[*slot].words > MAX_STREAM_ITEMS - MAX_ITEMS) {
            *slot = grouping->groups.count;
            *APPEND(work, grouping->groups) = (struct group){.first_transfer = i};
        }
        grouping->groups.items[*slot].count++;
        grouping->groups.items[*slot].words += transfer->words;
        group_of[i] = *slot;
    }
    return group_of;
}

/* Returns the pieces of all groups, one group after another. */
static struct piece *sort_pieces(struct work *work, const struct grouping *grouping,
                                 const uint32_t *group_of)
{
    const struct phase *phase = grouping->shape->phase;
    uint32_t *next = NEW(work, uint32_t, grouping->groups.count + 1);
    for (uint32_t g = 0; g < grouping->groups.count; g++)
        next[g] = grouping->groups.items[g].count;
    counts_to_starts(next, grouping->groups.count);
    struct piece *pieces = NEW(work, struct piece, phase->transfer_count);
    for (uint32_t i = 0; i < phase->transfer_count; i++)
        pieces[next[group_of[i]]++] =
            (struct piece){i, phase->transfers[i].first_destination, 0, phase->transfers[i].words};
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
    create_slots(work, &grouping);
    const struct piece *pieces = sort_pieces(work, &grouping, group_transfers(work, &grouping));
    work_poll(work);

    struct problem *problem = NEW(work, struct problem, 1);
    *problem = (struct problem){
        .shape = shape,
        .sites = chip_sites(work, shape->phase->tile_count),
        .variant = "",
        .streams = {NEW(work, struct stream, grouping.groups.count), 0, grouping.groups.count},
    };
    for (uint32_t g = 0; g < grouping.groups.count; g++) {
        add_group(work, problem, pieces, grouping.groups.items[g].count);
        pieces += grouping.groups.items[g].count;
    }
    problem_complete(work, problem);
    return problem;
}
