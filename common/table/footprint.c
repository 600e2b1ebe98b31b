#include "common/table/footprint.h"

#include <stdlib.h>

#include "common/base/hash_parts.h"
#include "common/base/quad.h"
#include "common/base/random.h"
#include "common/base/tally.h"
#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/machine/instruction.h"
#include "common/machine/memory.h"

enum { IDLE_ROW_BYTES = 8 };

struct row_summary {
    uint64_t signature;
    uint32_t bytes;         /* beyond those of an idle row */
    uint32_t address_words; /* what differs between the uses of a shared row */
    uint32_t next_address;
    bool unshareable;
};

struct footprint_sum {
    struct tally uses;
    uint64_t phases;
    struct tile_sum {
        uint64_t shared, unshared, patches, active_phases;
    } tiles[MAX_TILES];
};

static uint32_t round_to_8(uint32_t bytes)
{
    return (bytes + 7) & ~7U;
}

static void sign(struct row_summary *row, uint64_t value)
{
    uint64_t product = (row->signature ^ value) * 0x9e3779b97f4a7c15U;
    row->signature = product ^ product >> 29;
}

static struct footprint *footprint_create(uint32_t tile_count, size_t rows)
{
    struct footprint *footprint = malloc(sizeof *footprint + rows * sizeof footprint->rows[0]);
    if (footprint)
        *footprint =
            (struct footprint){.tile_count = tile_count, .maximum_row_bytes = IDLE_ROW_BYTES};
    return footprint;
}

/*
 * A row's second use brings a table of offsets and the address words of both uses. Each later one
 * brings only its own words.
 */
static struct row_footprint *add_row(struct footprint *footprint, uint32_t tile, uint32_t bytes,
                                     const struct row_summary *summary)
{
    uint32_t patch_bytes = summary->address_words * WORD_BYTES;
    struct row_footprint *row = &footprint->rows[footprint->row_count++];
    *row = (struct row_footprint){
        .signature = summary->unshareable ? 0 : random_mix(summary->signature + tile) | 1,
        .tile = tile,
        .bytes = {round_to_8(bytes), round_to_8(3 * patch_bytes), round_to_8(patch_bytes)},
    };
    footprint->maximum_row_bytes = max_u32(footprint->maximum_row_bytes, row->bytes[0]);
    return row;
}

enum { SIGN_SEND = 1, SIGN_RECEIVE = 2, SIGN_RESET = 4, SIGN_PAIRED = 8 };

static inline uint64_t transfer_form(struct transfer transfer)
{
    return (uint64_t)transfer.destination_count << 48 | (uint64_t)transfer.words << 32 |
           (transfer.paired ? SIGN_PAIRED : 0);
}

static inline void estimate_send(struct row_summary *row, struct transfer transfer, uint32_t to)
{
    row->bytes += transfer.words > MAX_SEND_CYCLES ? 12 : 8;
    row->address_words++;
    row->unshareable |= transfer.source_count > 1;
    sign(row, transfer_form(transfer) | (uint64_t)to << 16 | SIGN_SEND);
}

static inline void estimate_receive(struct row_summary *row, struct transfer transfer,
                                    uint32_t address)
{
    uint32_t reset = address != row->next_address;
    row->bytes += 8 + 4 * reset;
    row->address_words += reset;
    row->next_address = address + transfer.words * WORD_BYTES;
    sign(row, transfer_form(transfer) | (uint64_t)transfer.source << 16 | SIGN_RECEIVE |
                  (uint64_t)reset * SIGN_RESET);
}

static void estimate_transfer(struct row_summary *rows, const struct phase *phase,
                              struct transfer transfer)
{
    const uint16_t *tiles = phase->destination_tiles + transfer.first_destination;
    const uint32_t *addresses = phase->destination_addresses + transfer.first_destination;
    estimate_send(&rows[transfer.source], transfer, tiles[0]);
    for (uint32_t i = 0; i < transfer.destination_count; i++)
        estimate_receive(&rows[tiles[i]], transfer, addresses[i]);
}

/* How many unicasts after this one are the same, but that each writes where the last stopped. */
static uint32_t count_repeats(const struct phase *phase, uint32_t first)
{
    const struct transfer *transfers = &phase->transfers[first];
    const uint16_t *tiles = &phase->destination_tiles[transfers->first_destination];
    const uint32_t *addresses = &phase->destination_addresses[transfers->first_destination];
    uint32_t bytes = transfers->words * (uint32_t)WORD_BYTES;
    size_t i = 1, most = phase->transfer_count - first;
    while (i < most && transfer_kind(&transfers[i]) == transfer_kind(transfers) &&
           tiles[i] == tiles[0] && addresses[i] == addresses[i - 1] + bytes)
        i++;
    return (uint32_t)i - 1;
}

/* The two summaries stay in registers meanwhile. */
static void estimate_repeats(struct row_summary *rows, struct transfer transfer, uint32_t to,
                             uint32_t count)
{
    struct row_summary sender = rows[transfer.source], receiver = rows[to];
    for (uint32_t i = 0; i < count; i++) {
        estimate_send(&sender, transfer, to);
        estimate_receive(&receiver, transfer, receiver.next_address);
    }
    rows[transfer.source] = sender;
    rows[to] = receiver;
}

struct footprint *footprint_estimate(const struct phase *phase, struct error *error)
{
    struct row_summary rows[MAX_TILES];
    for (uint32_t tile = 0; tile < phase->tile_count; tile++)
        rows[tile] = (struct row_summary){0};
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        struct transfer transfer = phase->transfers[i];
        estimate_transfer(rows, phase, transfer);
        uint32_t repeats = transfer.destination_count == 1 ? count_repeats(phase, i) : 0;
        if (repeats)
            estimate_repeats(rows, transfer, phase->destination_tiles[transfer.first_destination],
                             repeats);
        i += repeats;
    }

    struct footprint *footprint = footprint_create(
        phase->tile_count,
        min_u32(phase->tile_count, phase->transfer_count + phase->destination_count));
    if (!footprint) {
        error_no_memory(error);
        return NULL;
    }
    for (uint32_t tile = 0; tile < phase->tile_count; tile++)
        if (rows[tile].bytes)
            add_row(footprint, tile, IDLE_ROW_BYTES + rows[tile].bytes, &rows[tile]);
    return footprint;
}

#define OPCODE_BITS 0xf8000000U
enum { ITEM_BITS = 0x3ffff << 3, POINTER_BITS = PIC_FORMAT - 1 };

enum { SIGNED_QUADS = 256 }; /* at a time */

/* The bits that hold a send address or a pointer. The first word is at an even offset (R1). */
static inline quad address_bits(quad words)
{
    const uint32_t sendpic_bits = OPCODE_BITS | OP_SENDPIC | SENDPIC_PIC | PIC_FORMAT;
    quad doubles = quad_equal(words & OPCODE_BITS, OP_SENDPICP);
    quad seconds = quad_even_to_odd(doubles);
    quad sends = (doubles | quad_equal(words & OPCODE_BITS, OP_SEND)) & ~seconds;
    quad points = quad_equal(words & (OPCODE_BITS | OP_DELAYXPIC | PIC_FORMAT), OP_DELAYPIC) |
                  quad_equal(words & sendpic_bits, OP_SENDPIC | SENDPIC_PIC) | seconds;
    return (sends & ITEM_BITS) | (points & POINTER_BITS);
}

/* Fills each address with ones, and counts them. A pointer of 0 is the same in every use. */
static inline quad blot_addresses(quad words, quad *counts)
{
    quad bits = address_bits(words), varies = ~quad_equal(words & bits, 0);
    *counts -= varies;
    return words | (bits & varies);
}

static void measure_words(struct row_summary *row, const uint32_t *words, uint32_t count)
{
    quad blotted[SIGNED_QUADS + 1], counts = {0}, rest = {0};
    uint32_t whole = count / QUAD_WORDS;
    for (uint32_t i = 0; i < whole; i++, words += QUAD_WORDS)
        blotted[i] = blot_addresses(quad_load(words), &counts);
    memcpy(&rest, words, count % QUAD_WORDS * sizeof *words);
    blotted[whole] = blot_addresses(rest, &counts);
    row->address_words += counts[0] + counts[1] + counts[2] + counts[3];
    sign(row, XXH3_64bits(blotted, count * sizeof *words));
}

static void measure_row(struct footprint *footprint, const struct row_table *table, uint32_t tile)
{
    const uint32_t *words = table->words + table->row_starts[tile];
    uint32_t count = table_row_words(table, tile), step = SIGNED_QUADS * QUAD_WORDS;
    struct row_summary summary = {.unshareable =
                                      table->patch_starts[tile + 1] > table->patch_starts[tile]};
    for (uint32_t done = 0; done < count; done += step)
        measure_words(&summary, words + done, min_u32(count - done, step));
    struct row_footprint *row = add_row(footprint, tile, count * WORD_BYTES, &summary);
    /* No caller shares a row where a copy is smaller. */
    row->bytes[1] = min_u32(row->bytes[1], row->bytes[0]);
    uint64_t patches = table->patch_starts[tile + 1] - table->patch_starts[tile];
    row->patch_bytes = patches * table->iterations * WORD_BYTES;
}

struct footprint *footprint_measure(const struct row_table *table, struct error *error)
{
    uint32_t beyond_returns = table->row_starts[table->tile_count] - table->tile_count;
    struct footprint *footprint =
        footprint_create(table->tile_count, min_u32(table->tile_count, beyond_returns));
    if (!footprint) {
        error_no_memory(error);
        return NULL;
    }
    for (uint32_t tile = 0; tile < table->tile_count; tile++)
        if (table_row_words(table, tile) > 1)
            measure_row(footprint, table, tile);
    return footprint;
}

struct footprint_sum *footprint_sum_create(struct error *error)
{
    struct footprint_sum *sum = calloc(1, sizeof *sum);
    if (!sum)
        error_no_memory(error);
    return sum;
}

bool footprint_sum_add(struct footprint_sum *sum, const struct footprint *footprint,
                       struct error *error)
{
    sum->phases++;
    for (size_t i = 0; i < footprint->row_count; i++) {
        const struct row_footprint *row = &footprint->rows[i];
        uint64_t use = row->signature ? tally_add(&sum->uses, row->signature) : 1;
        if (use == 0)
            return error_no_memory(error);
        struct tile_sum *tile = &sum->tiles[row->tile];
        tile->shared += row->bytes[use < 3 ? use - 1 : 2];
        tile->unshared += row->bytes[0];
        tile->patches += row->patch_bytes;
        tile->active_phases++;
    }
    return true;
}

struct table_bytes footprint_sum_tile(const struct footprint_sum *sum, uint32_t tile)
{
    const struct tile_sum *active = &sum->tiles[tile];
    uint64_t idle_phases = sum->phases - active->active_phases;
    return (struct table_bytes){.shared = active->shared + (idle_phases ? IDLE_ROW_BYTES : 0),
                                .unshared = active->unshared + idle_phases * IDLE_ROW_BYTES,
                                .patches = active->patches};
}

/* A tile beyond the snapshot's count is always idle, and so never the largest. */
struct table_bytes footprint_sum_result(const struct footprint_sum *sum)
{
    struct table_bytes largest = {0};
    for (uint32_t tile = 0; tile < MAX_TILES; tile++) {
        struct table_bytes bytes = footprint_sum_tile(sum, tile);
        largest.shared = bytes.shared > largest.shared ? bytes.shared : largest.shared;
        largest.unshared = bytes.unshared > largest.unshared ? bytes.unshared : largest.unshared;
        largest.patches = bytes.patches > largest.patches ? bytes.patches : largest.patches;
    }
    return largest;
}

uint32_t footprint_sum_fullest_tile(const struct footprint_sum *sum)
{
    uint32_t fullest = 0;
    uint64_t most = 0;
    for (uint32_t tile = 0; tile < MAX_TILES; tile++) {
        struct table_bytes bytes = footprint_sum_tile(sum, tile);
        if (bytes.shared + bytes.patches > most) {
            most = bytes.shared + bytes.patches;
            fullest = tile;
        }
    }
    return fullest;
}

void footprint_sum_free(struct footprint_sum *sum)
{
    if (sum)
        tally_clear(&sum->uses);
    free(sum);
}
