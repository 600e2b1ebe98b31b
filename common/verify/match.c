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

enum { LEAST_MEAN_STRETCH = 4 };

static uint64_t write_pack(uint32_t address, uint32_t words, uint32_t origin)
{
    return (uint64_t)(address / WORD_BYTES) << 46 | (uint64_t)words << 32 | origin;
}

static uint32_t write_start(uint64_t write)
{
    return (uint32_t)(write >> 46);
}

static uint32_t write_end(uint64_t write)
{
    return write_start(write) + (uint32_t)(write >> 32) % (1U << 14);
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
static void distribute_writes(const struct phase *phase, uint32_t *cursors, uint64_t *writes)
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
    distribute_writes(phase, match->starts + 1, match->writes);
    return true;
}

void match_destroy(struct match *match)
{
    free(match->starts);
    free(match->writes);
}

/* Returns how many. A write that lies wholly in scratch is left out, since no transfer reads it. */
static uint32_t list_received(const struct match *match, uint32_t tile, uint64_t *writes)
{
    const struct timeline *timeline = match->timeline;
    const struct tile_timeline *receiver = &timeline->tiles[tile];
    struct scratch_range scratch = phase_scratch(match->phase, tile);
    uint32_t count = 0;
    for (uint32_t i = 0; i < receiver->receive_count; i++) {
        const struct receive *receive = &receiver->receives[i];
        uint32_t words = receive_words(receive);
        if (scratch.bytes && scratch_overlap(scratch, receive->address, words) == words)
            continue;
        const struct send *send = receive_send(timeline, receive);
        uint32_t origin =
            send->patch == NO_PATCH ? location_of(receive->source, send->address) : MOVING | i;
        writes[count++] = write_pack(receive->address, words, origin);
    }
    return count;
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

/* Lists each stretch of writes that continue one another: its word address, then its first. */
static uint32_t find_stretches(const uint64_t *writes, uint32_t count, uint64_t *stretches)
{
    uint32_t found = 0, reached = 0;
    for (uint32_t i = 0; i < count; i++) {
        stretches[found] = (uint64_t)write_start(writes[i]) << 46 | i;
        found += write_start(writes[i]) != reached;
        reached = write_end(writes[i]);
    }
    return found;
}

/*
 * Sorts the writes by address, and says whether they are disjoint. Most continue the one before, so
 * it is whole stretches that are sorted. `spare` has room for twice as many.
 */
static bool sort_writes(uint64_t *writes, uint32_t count, uint64_t *spare)
{
    uint32_t ascending = 1;
    while (ascending < count && write_start(writes[ascending]) >= write_end(writes[ascending - 1]))
        ascending++;
    if (ascending == count)
        return true;
    uint64_t *stretches = spare, *sorted = spare + count, *next = sorted;
    uint32_t stretch_count = find_stretches(writes, count, stretches);
    if (stretch_count > count / LEAST_MEAN_STRETCH) {
        sort_by_high_bits(writes, spare, count, WORD_ADDRESS_BITS);
        return disjoint(writes, count);
    }
    sort_by_high_bits(stretches, sorted, stretch_count, WORD_ADDRESS_BITS);
    uint32_t reached = 0;
    for (uint32_t s = 0; s < stretch_count; s++) {
        const uint64_t *write = writes + (uint32_t)stretches[s];
        if (write_start(*write) < reached)
            return false;
        do {
            reached = write_end(*write);
            *next++ = *write++;
        } while (write < writes + count && write_start(*write) == reached);
    }
    memcpy(writes, sorted, count * sizeof *writes);
    return true;
}

/* Both lists are sorted and disjoint. */
static bool same_writes(const struct match *match, uint32_t tile, const uint64_t *received,
                        uint32_t count)
{
    const uint64_t *wanted = match->writes + match->starts[tile];
    const uint64_t *wanted_end = match->writes + match->starts[tile + 1];
    const uint64_t *received_end = received + count;
    uint32_t reached = 0; /* the lists agree below this word address */
    while (wanted < wanted_end && received < received_end) {
        if (*wanted == *received && !(*wanted & MOVING)) {
            reached = write_end(*wanted++);
            received++;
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
    uint32_t count = list_received(match, tile, spare);
    if (!wanted_count || !count)
        return wanted_count == count;
    uint64_t *wanted = match->writes + match->starts[tile];
    return sort_writes(wanted, wanted_count, spare + count) &&
           sort_writes(spare, count, spare + count) && same_writes(match, tile, spare, count) &&
           !reads_what_is_written(match->timeline, tile, spare, count);
}
