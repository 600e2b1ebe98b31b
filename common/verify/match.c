/*
 * Sorts the writes that a tile should get and those that it does get by address, and walks the two
 * lists together, so that it does not matter how transfers were cut or joined.
 *
 * A write is packed into 64 bits: its word address (18), its words (14) and its origin (32). The
 * origin is the location that it copies. If that moves between iterations, it is MOVING plus the
 * index of the transfer or the receive, to look the addresses up.
 */
#include "common/verify/match.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/bytes.h"
#include "common/base/sort.h"
#include "common/verify/location.h"

#define MOVING 0x80000000U

enum { LEAST_MEAN_STRETCH = 4, SHORT_STRETCHES = 8, WIDE_FAN_OUT = 3 };

static uint64_t write_pack(uint32_t address, uint32_t words, uint32_t origin)
{
    return (uint64_t)(address / WORD_BYTES) << 46 | (uint64_t)words << 32 | origin;
}

static uint32_t write_start(uint64_t write)
{
    return (uint32_t)(write >> 46);
}

static uint32_t write_words(uint64_t write)
{
    return (uint32_t)(write >> 32) % (1U << 14);
}

static uint32_t write_end(uint64_t write)
{
    return write_start(write) + write_words(write);
}

static uint64_t wanted_write(const struct phase *phase, uint32_t index)
{
    const struct transfer *transfer = &phase->transfers[index];
    uint32_t origin =
        transfer->source_count > 1
            ? MOVING | index
            : location_of(transfer->source, phase->source_addresses[transfer->first_source]);
    return write_pack(0, transfer->words, origin);
}

/* Writes mostly go to the tile that the last one went to, so its cursor is kept at hand. */
static void distribute_in_list_order(const struct phase *phase, uint32_t *cursors, uint64_t *writes)
{
    const uint16_t *tiles = phase->destination_tiles;
    const uint32_t *addresses = phase->destination_addresses;
    uint32_t tile = 0, cursor = cursors[0];
    for (uint32_t index = 0, i = 0, count = phase->transfer_count; index < count; index++) {
        uint64_t write = wanted_write(phase, index);
        for (uint32_t end = i + phase->transfers[index].destination_count; i < end; i++) {
            if (tiles[i] != tile) {
                cursors[tile] = cursor;
                tile = tiles[i];
                cursor = cursors[tile];
            }
            writes[cursor++] = write | write_pack(addresses[i], 0, 0);
        }
    }
    cursors[tile] = cursor;
}

/* A multicast mostly has one address on all its tiles, so their lists then need no more sorting. */
static bool distribute_by_address(const struct phase *phase, uint32_t *cursors, uint64_t *writes)
{
    uint32_t count = phase->transfer_count;
    uint64_t *order = block_allocate(2 * sizeof *order * count);
    if (!order)
        return false;
    for (uint32_t i = 0; i < count; i++)
        order[i] =
            write_pack(phase->destination_addresses[phase->transfers[i].first_destination], 0, i);
    sort_by_high_bits(order, order + count, count, WORD_ADDRESS_BITS);
    for (uint32_t i = 0; i < count; i++) {
        const struct transfer *transfer = &phase->transfers[(uint32_t)order[i]];
        const uint16_t *tiles = &phase->destination_tiles[transfer->first_destination];
        const uint32_t *addresses = &phase->destination_addresses[transfer->first_destination];
        uint64_t write = wanted_write(phase, (uint32_t)order[i]);
        for (size_t k = 0, fan_out = transfer->destination_count; k < fan_out; k++)
            writes[cursors[tiles[k]]++] = write | write_pack(addresses[k], 0, 0);
    }
    free(order);
    return true;
}

/* Four at once where they are the same, since each addition to a count waits for the last. */
static void count_tiles(const uint16_t *tiles, uint32_t count, uint32_t *counts)
{
    uint32_t i = 0;
    for (; i + 4 <= count; i += 4) {
        uint64_t four = load_u64(&tiles[i]);
        if (four == (four << 16 | four >> 48))
            counts[tiles[i]] += 4;
        else
            for (uint32_t k = i; k < i + 4; k++)
                counts[tiles[k]]++;
    }
    for (; i < count; i++)
        counts[tiles[i]]++;
}

bool match_init(struct match *match, const struct phase *phase)
{
    *match = (struct match){
        .phase = phase,
        .starts = calloc(phase->tile_count + 2, sizeof *match->starts),
        .writes = block_allocate(phase->destination_count * sizeof *match->writes),
    };
    if (!match->starts || !match->writes)
        return false;
    /* Counted two places up, so that filling leaves each tile's start in its own place. */
    count_tiles(phase->destination_tiles, phase->destination_count, match->starts + 2);
    for (uint32_t tile = 0; tile < phase->tile_count; tile++)
        match->starts[tile + 2] += match->starts[tile + 1];
    if (phase->destination_count / WIDE_FAN_OUT > phase->transfer_count)
        return distribute_by_address(phase, match->starts + 1, match->writes);
    distribute_in_list_order(phase, match->starts + 1, match->writes);
    return true;
}

void match_destroy(struct match *match)
{
    free(match->starts);
    free(match->writes);
}

static void list_received(const struct timeline *timeline, uint32_t tile, uint64_t *writes)
{
    const struct receive *receives = timeline->tiles[tile].receives;
    for (uint32_t i = 0, count = timeline->tiles[tile].receive_count; i < count; i++) {
        const struct receive *receive = &receives[i];
        const struct send *send = receive_send(timeline, receive);
        uint32_t origin =
            send->patch == NO_PATCH ? location_of(receive->source, send->address) : MOVING | i;
        writes[i] = write_pack(receive->address, send_words(send), origin);
    }
}

/* No transfer reads scratch, so a write wholly in it is left out. Returns how many stay. */
static uint32_t drop_scratch(uint64_t *writes, uint32_t count, struct scratch_range scratch)
{
    if (!scratch.bytes)
        return count;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t start = write_start(writes[i]), words = write_words(writes[i]);
        if (scratch_overlap(scratch, start * WORD_BYTES, words) < words)
            writes[kept++] = writes[i];
    }
    return kept;
}

static uint32_t wanted_origin(const struct phase *phase, uint32_t origin, uint32_t iteration)
{
    if (!(origin & MOVING))
        return origin;
    const struct transfer *transfer = &phase->transfers[origin - MOVING];
    return location_of(transfer->source, phase_source_address(phase, transfer, iteration));
}

static uint32_t received_origin(const struct timeline *timeline, uint32_t tile, uint32_t origin,
                                uint32_t iteration)
{
    if (!(origin & MOVING))
        return origin;
    const struct receive *receive = &timeline->tiles[tile].receives[origin - MOVING];
    return location_of(receive->source,
                       send_address(timeline->table, receive_send(timeline, receive), iteration));
}

/* Whether two writes bring the same words to the addresses that they have in common. */
static bool same_origin(const struct match *match, uint32_t tile, uint64_t wanted,
                        uint64_t received)
{
    uint32_t shift = write_start(received) - write_start(wanted);
    if (!((wanted | received) & MOVING))
        return (uint32_t)wanted + shift == (uint32_t)received;
    for (uint32_t i = 0; i < match->phase->iterations; i++)
        if (wanted_origin(match->phase, (uint32_t)wanted, i) + shift !=
            received_origin(match->timeline, tile, (uint32_t)received, i))
            return false;
    return true;
}

static bool disjoint(const uint64_t *writes, uint32_t count)
{
    bool overlap = false;
    for (uint32_t i = 1; i < count; i++)
        overlap |= write_start(writes[i]) < write_end(writes[i - 1]);
    return !overlap;
}

/* How many writes, from the first, each continue the one before. */
static uint32_t stretch_length(const uint64_t *writes, uint32_t count)
{
    uint32_t length = 0;
    for (uint32_t reached = write_start(writes[0]); length < count; length++) {
        if (write_start(writes[length]) != reached)
            break;
        reached = write_end(writes[length]);
    }
    return length;
}

/* Packs each stretch like a write, with its length and its first. Returns 0 if there are many. */
static uint32_t find_stretches(const uint64_t *writes, uint32_t count, uint64_t *stretches)
{
    uint32_t found = 0;
    for (uint32_t i = 0, length; i < count; i += length) {
        if (found > SHORT_STRETCHES + i / LEAST_MEAN_STRETCH)
            return 0;
        length = stretch_length(writes + i, min_u32(count - i, MAX_MATCH_WORDS));
        stretches[found++] = write_pack(write_start(writes[i]) * WORD_BYTES, length, i);
    }
    return found;
}

/*
 * Returns the writes in order of address, or NULL if any overlap. Most continue the one before, so
 * it is whole stretches that are sorted. `spare` has room for as many, and `stretches` too.
 */
static const uint64_t *sort_writes(uint64_t *writes, uint32_t count, uint64_t *spare,
                                   uint64_t *stretches)
{
    uint32_t stretch_count = find_stretches(writes, count, stretches), reached = 0;
    if (stretch_count == 1)
        return writes;
    if (stretch_count == 0) {
        sort_by_high_bits(writes, spare, count, WORD_ADDRESS_BITS);
        return disjoint(writes, count) ? writes : NULL;
    }
    sort_by_high_bits(stretches, spare, stretch_count, WORD_ADDRESS_BITS);
    uint64_t *next = spare;
    for (uint32_t s = 0; s < stretch_count; s++) {
        const uint64_t *first = writes + (uint32_t)stretches[s];
        uint32_t length = write_words(stretches[s]);
        if (write_start(*first) < reached)
            return NULL;
        reached = write_end(first[length - 1]);
        next = mempcpy(next, first, length * sizeof *first);
    }
    return spare;
}

/* How many writes, from the first, are the same in both lists and do not move. */
static size_t count_equal(const uint64_t *a, const uint64_t *b, size_t most)
{
    size_t count = 0;
    while (count < most && a[count] == b[count] && !(a[count] & MOVING))
        count++;
    return count;
}

/* Both lists are sorted and disjoint. */
static bool same_writes(const struct match *match, uint32_t tile, const uint64_t *wanted,
                        const uint64_t *received, uint32_t count)
{
    const uint64_t *wanted_end = wanted + (match->starts[tile + 1] - match->starts[tile]);
    const uint64_t *received_end = received + count;
    uint32_t reached = 0; /* the lists agree below this word address */
    while (wanted < wanted_end && received < received_end) {
        size_t equal = count_equal(wanted, received,
                                   (size_t)min_i64(wanted_end - wanted, received_end - received));
        if (equal) {
            wanted += equal;
            received += equal;
            reached = write_end(wanted[-1]);
            continue;
        }
        if (max_u32(write_start(*wanted), reached) != max_u32(write_start(*received), reached) ||
            !same_origin(match, tile, *wanted, *received))
            return false;
        reached = min_u32(write_end(*wanted), write_end(*received));
        wanted += write_end(*wanted) == reached;
        received += write_end(*received) == reached;
    }
    return wanted == wanted_end && received == received_end;
}

/* There is at least one write. */
static bool is_written(const uint64_t *writes, uint32_t count, uint32_t start, uint32_t end)
{
    if (end <= write_start(writes[0]) || start >= write_end(writes[count - 1]))
        return false;
    for (; count > 1; count -= count / 2)
        writes += write_start(writes[count / 2]) < end ? count / 2 : 0;
    return write_end(*writes) > start;
}

/* If all tiles match, the rows read just what the phase reads, so this speaks for both. */
static bool reads_what_is_written(const struct timeline *timeline, uint32_t tile,
                                  const uint64_t *writes, uint32_t count)
{
    const struct tile_timeline *sender = &timeline->tiles[tile];
    uint32_t lowest = write_start(writes[0]), span = write_end(writes[count - 1]) - lowest;
    if (!(sender->read_elements & memory_elements(lowest * WORD_BYTES, span)))
        return false;
    for (uint32_t index = 0; index < sender->send_count; index++) {
        const struct send *send = &sender->sends[index];
        for (uint32_t i = 0; i < send_iterations(timeline->table, send); i++) {
            uint32_t start = send_address(timeline->table, send, i) / WORD_BYTES;
            if (is_written(writes, count, start, start + send_words(send)))
                return true;
        }
    }
    return false;
}

bool match_tile(const struct match *match, uint32_t tile, uint64_t *spare)
{
    uint32_t wanted_count = match->starts[tile + 1] - match->starts[tile];
    uint32_t count = match->timeline->tiles[tile].receive_count;
    size_t room = match_room(match, tile) / MATCH_LISTS;
    uint64_t *listed = spare, *stretches = spare + room;
    list_received(match->timeline, tile, listed);
    count = drop_scratch(listed, count, phase_scratch(match->phase, tile));
    if (!wanted_count || !count)
        return wanted_count == count;
    const uint64_t *wanted =
        sort_writes(match->writes + match->starts[tile], wanted_count, spare + 2 * room, stretches);
    const uint64_t *received = sort_writes(listed, count, spare + 3 * room, stretches);
    return wanted && received && same_writes(match, tile, wanted, received, count) &&
           !reads_what_is_written(match->timeline, tile, received, count);
}
