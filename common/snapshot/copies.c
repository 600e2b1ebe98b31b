/*
 * Pairing everything would leave the two tiles of a pair with the mean of their loads. That level
 * is the aim, and transfers that touch a port or an element above it get copies: first those that
 * need few, since a copy ties the partner's time to its neighbour's. Loads are in half cycles.
 */
#include "common/snapshot/copies.h"

#include <stdlib.h>
#include <string.h>

#include "common/snapshot/transform.h"

enum {
    PAIR_BYTES = 2 * WORD_BYTES,
    LEAST_PAIRED_WORDS = 8,  /* below this, R9's formats and R10's gaps cost more than is saved */
    LEAST_PIECE_WORDS = 256, /* of a transfer that is cut to fit in scratch */
    MARGIN = 2 * 16,         /* a port that is this near the aim is left alone, */
    FEW_MARGIN_SHARE = 50,   /* as is one within one part in this many, */
    MANY_MARGIN_SHARE = 10,  /* or this many, where it would take many copies */
    FEW_COPIES_SHARE = 3,    /* few is at most one copy for this many receivers */
    MOST_PASSES = 8,
};

struct port_loads {
    int64_t receiver[MAX_TILES], lane[MAX_TILES], element[MAX_TILES][ELEMENT_COUNT];
};

enum copy_state { NO_COPIES, WHOLE_PAIRS, MAY_COPY_FEW, MAY_COPY_MANY, COPIED };

struct copier {
    const struct phase *phase;
    struct port_loads loads;
    uint8_t states[]; /* by transfer, an enum copy_state */
};

bool transfer_can_pair(const struct phase *phase, const struct transfer *transfer)
{
    uint32_t first = phase_source_address(phase, transfer, 0), differ = 0;
    for (uint32_t i = 1; i < transfer->source_count; i++)
        differ |= first ^ phase_source_address(phase, transfer, i);
    for (uint32_t i = 0; i < transfer->destination_count; i++)
        differ |= first ^ phase->destination_addresses[transfer->first_destination + i];
    return transfer->words >= LEAST_PAIRED_WORDS && !(differ & WORD_BYTES);
}

/* Whether the partner of a transfer's i-th receiver is not one. Receivers are ascending. */
static bool is_lone(const uint16_t *tiles, uint32_t count, uint32_t i)
{
    uint32_t neighbour = tiles[i] % 2 ? i - 1 : i + 1;
    return neighbour >= count || tiles[neighbour] != tile_partner(tiles[i]);
}

/* The part of a tile's scratch that is aligned as this transfer is. */
static struct scratch_range copy_place(const struct phase *phase, const struct transfer *transfer,
                                       uint32_t tile)
{
    struct scratch_range range = phase_scratch(phase, tile);
    uint32_t skipped = (range.address ^ phase_source_address(phase, transfer, 0)) & WORD_BYTES;
    if (range.bytes < skipped)
        return (struct scratch_range){0};
    return (struct scratch_range){range.address + skipped,
                                  (range.bytes - skipped) / PAIR_BYTES * PAIR_BYTES};
}

static bool can_take_copy(const struct phase *phase, const struct transfer *transfer, uint32_t tile)
{
    if (tile >= phase->tile_count)
        return false;
    struct scratch_range place = copy_place(phase, transfer, tile);
    uint32_t words = min_u32(transfer->words, place.bytes / WORD_BYTES);
    if (!words || words < min_u32(transfer->words, LEAST_PIECE_WORDS))
        return false;
    /* A loopback may not write an element that it reads (R7). */
    return tile != transfer->source ||
           !(transfer_read_elements(phase, transfer) & memory_elements(place.address, words));
}

static enum copy_state first_state(const struct phase *phase, const struct transfer *transfer)
{
    if (!transfer_can_pair(phase, transfer) || tile_partner(transfer->source) >= phase->tile_count)
        return NO_COPIES;
    const uint16_t *tiles = &phase->destination_tiles[transfer->first_destination];
    uint32_t copies = 0;
    for (uint32_t i = 0; i < transfer->destination_count; i++) {
        if (!is_lone(tiles, transfer->destination_count, i))
            continue;
        if (!can_take_copy(phase, transfer, tile_partner(tiles[i])))
            return NO_COPIES;
        copies++;
    }
    if (!copies)
        return WHOLE_PAIRS;
    return copies * FEW_COPIES_SHARE <= transfer->destination_count ? MAY_COPY_FEW : MAY_COPY_MANY;
}

static void load_elements(int64_t *loads, uint32_t elements, int64_t load)
{
    for (; elements; elements &= elements - 1)
        loads[__builtin_ctz(elements)] += load;
}

static void load_ports(struct port_loads *loads, const struct phase *phase,
                       const struct transfer *transfer, bool paired)
{
    const uint16_t *tiles = &phase->destination_tiles[transfer->first_destination];
    const uint32_t *addresses = &phase->destination_addresses[transfer->first_destination];
    int64_t load = paired ? transfer->words : 2 * transfer->words;
    loads->lane[transfer->source] += load;
    if (paired)
        loads->lane[tile_partner(transfer->source)] += load;
    load_elements(loads->element[transfer->source], transfer_read_elements(phase, transfer), load);
    for (uint32_t i = 0; i < transfer->destination_count; i++) {
        loads->receiver[tiles[i]] += load;
        if (paired && is_lone(tiles, transfer->destination_count, i))
            loads->receiver[tile_partner(tiles[i])] += load;
        load_elements(loads->element[tiles[i]], memory_elements(addresses[i], transfer->words),
                      load);
    }
}

/* As if every transfer were paired whose state is WHOLE_PAIRS, or from `paired_from` up. */
static int64_t weigh(struct copier *copier, enum copy_state paired_from)
{
    const struct phase *phase = copier->phase;
    struct port_loads *loads = &copier->loads;
    memset(loads, 0, sizeof *loads);
    for (uint32_t t = 0; t < phase->transfer_count; t++)
        load_ports(loads, phase, &phase->transfers[t],
                   copier->states[t] == WHOLE_PAIRS || copier->states[t] >= paired_from);
    int64_t most = 0;
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        /* An element that is both read and written holds up both of its tile's ports (R7). */
        for (uint32_t e = 0; e < ELEMENT_COUNT; e++) {
            if (loads->element[tile][e] > max_i64(loads->receiver[tile], loads->lane[tile]))
                loads->receiver[tile] = loads->lane[tile] = loads->element[tile][e];
        }
        most = max_i64(most, max_i64(loads->receiver[tile], loads->lane[tile]));
    }
    return most;
}

/* All that touch one port decide alike, so that it seldom has to change its width. */
static bool copy_above(struct copier *copier, enum copy_state state, int64_t aim)
{
    const struct phase *phase = copier->phase;
    bool changed = false;
    for (uint32_t t = 0; t < phase->transfer_count; t++) {
        const struct transfer *transfer = &phase->transfers[t];
        const uint16_t *tiles = &phase->destination_tiles[transfer->first_destination];
        if (copier->states[t] != state)
            continue;
        bool above = copier->loads.lane[transfer->source] > aim;
        for (uint32_t i = 0; i < transfer->destination_count && !above; i++)
            above = copier->loads.receiver[tiles[i]] > aim;
        if (above)
            copier->states[t] = COPIED;
        changed |= above;
    }
    return changed;
}

static bool is_mostly_paired(const struct copier *copier)
{
    int64_t balance = 0;
    for (uint32_t t = 0; t < copier->phase->transfer_count; t++) {
        const struct transfer *transfer = &copier->phase->transfers[t];
        int64_t words = (int64_t)transfer->words * transfer->destination_count;
        bool paired = copier->states[t] == WHOLE_PAIRS || copier->states[t] == COPIED;
        balance += paired ? words : -words;
    }
    return balance > 0;
}

static bool choose_copies(struct copier *copier)
{
    for (uint32_t t = 0; t < copier->phase->transfer_count; t++)
        copier->states[t] = (uint8_t)first_state(copier->phase, &copier->phase->transfers[t]);
    int64_t aim = weigh(copier, MAY_COPY_FEW);
    int64_t few = aim + MARGIN + aim / FEW_MARGIN_SHARE,
            many = aim + MARGIN + aim / MANY_MARGIN_SHARE;
    int pass = 0;
    while (pass < MOST_PASSES && weigh(copier, COPIED) > few &&
           (copy_above(copier, MAY_COPY_FEW, few) || copy_above(copier, MAY_COPY_MANY, many)))
        pass++;
    /* A few unpaired messages among many paired ones cost more in changes of width (R10). */
    if (pass > 0 && is_mostly_paired(copier))
        for (enum copy_state state = MAY_COPY_FEW; state < COPIED; state++)
            copy_above(copier, state, 0);
    return pass > 0;
}

/* Appends the copies to the destinations, and returns the most words that all of them can take. */
static uint32_t add_copies(const struct phase *phase, struct transfer_copy *copy)
{
    const struct transfer *transfer = &phase->transfers[copy->index];
    const uint16_t *tiles = &phase->destination_tiles[transfer->first_destination];
    uint32_t words = transfer->words;
    for (uint32_t i = 0; i < transfer->destination_count; i++) {
        if (!is_lone(tiles, transfer->destination_count, i))
            continue;
        uint32_t tile = tile_partner(tiles[i]);
        struct scratch_range place = copy_place(phase, transfer, tile);
        copy->destinations[copy->spec.destination_count++] =
            (struct destination){tile, place.address};
        words = min_u32(words, place.bytes / WORD_BYTES);
    }
    return words;
}

/* What is too long for scratch goes in pieces, and each one's copies overwrite those of the last.
 */
static bool add_with_copies(const void *context, struct transfer_copy *copy, struct error *error)
{
    const struct copier *copier = context;
    if (copier->states[copy->index] != COPIED)
        return transfer_copy_add(copy, error);
    size_t real_destinations = copy->spec.destination_count;
    uint32_t room = add_copies(copier->phase, copy);
    return transfer_copy_add_pieces(copy, room, real_destinations, error);
}

bool phase_with_copies(const struct phase *phase, struct phase **copied, struct error *error)
{
    *copied = NULL;
    if (!phase->scratch || !phase->transfer_count)
        return true;
    struct copier *copier = malloc(sizeof *copier + phase->transfer_count);
    if (!copier)
        return error_no_memory(error);
    copier->phase = phase;
    bool helps = choose_copies(copier);
    if (helps)
        *copied = phase_rewrite(phase, add_with_copies, copier, error);
    free(copier);
    return !helps || *copied;
}
