#include "common/snapshot/scratch.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/machine/geometry.h"

/* Returns the character after the number, or NULL. A leading 0 does not mean octal. */
static const char *parse_number(const char *text, uint32_t *value)
{
    if (!isdigit((unsigned char)text[0]))
        return NULL;
    bool hexadecimal = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
    char *end;
    unsigned long long number = strtoull(text, &end, hexadecimal ? 16 : 10);
    *value = (uint32_t)number;
    return number <= UINT32_MAX ? end : NULL;
}

bool scratch_parse(const char *text, struct scratch_range *range, struct error *error)
{
    const char *colon = parse_number(text, &range->address);
    const char *end = colon && *colon == ':' ? parse_number(colon + 1, &range->bytes) : NULL;
    if (!end || *end)
        return error_set(error, ERROR_INPUT,
                         "scratch must be ADDRESS:BYTES, such as 0xc8000:131072, not '%s'", text);
    return scratch_check(*range, error);
}

bool scratch_check(struct scratch_range range, struct error *error)
{
    if (!range.bytes)
        return true;
    if (range.address < MEMORY_START || (uint64_t)range.address + range.bytes > MEMORY_END)
        return error_set(error, ERROR_INPUT,
                         "scratch %#x:%u is not within tile memory (%#x up to %#x)", range.address,
                         range.bytes, MEMORY_START, MEMORY_END);
    if ((range.address | range.bytes) % WORD_BYTES)
        return error_set(error, ERROR_INPUT,
                         "scratch %#x:%u is misaligned: both must be multiples of 4", range.address,
                         range.bytes);
    return true;
}

static bool check_access(const struct phase *phase, uint32_t index, const char *verb, uint32_t tile,
                         uint32_t address, struct error *error)
{
    struct scratch_range range = phase->scratch[tile];
    uint32_t words = phase->transfers[index].words;
    if (!scratch_overlap(range, address, words))
        return true;
    return error_set(error, ERROR_INPUT,
                     "transfer %u %s %u words at %#x on tile %u, which touches scratch %#x:%u",
                     index, verb, words, address, tile, range.address, range.bytes);
}

bool phase_avoids_scratch(const struct phase *phase, struct error *error)
{
    for (uint32_t i = 0; phase->scratch && i < phase->transfer_count; i++) {
        const struct transfer *transfer = &phase->transfers[i];
        for (uint32_t k = 0; k < transfer->source_count; k++)
            if (!check_access(phase, i, "reads", transfer->source,
                              phase_source_address(phase, transfer, k), error))
                return false;
        uint32_t end = transfer->first_destination + transfer->destination_count;
        for (uint32_t d = transfer->first_destination; d < end; d++)
            if (!check_access(phase, i, "writes", phase->destination_tiles[d],
                              phase->destination_addresses[d], error))
                return false;
    }
    return true;
}

/* Empty ranges are all alike, and a phase with no others has no scratch, so that hashes agree. */
static struct phase *attach(struct phase *phase, const struct scratch_range *ranges,
                            struct error *error)
{
    struct phase *view = phase_view(phase);
    struct scratch_range *copy = calloc(phase->tile_count, sizeof *copy);
    if (!view || !copy) {
        phase_release(view);
        free(copy);
        error_no_memory(error);
        return NULL;
    }
    bool any = false;
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        if (ranges[tile].bytes) {
            copy[tile] = ranges[tile];
            any = true;
        }
    }
    if (any)
        view->scratch = copy;
    else
        free(copy);
    return view;
}

struct phase *phase_with_tile_scratch(struct phase *phase, const struct scratch_range *ranges,
                                      struct error *error)
{
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        if (!scratch_check(ranges[tile], error)) {
            error_prefix(error, "tile %u", tile);
            return NULL;
        }
    }
    struct phase *view = attach(phase, ranges, error);
    if (view && phase_avoids_scratch(view, error))
        return view;
    phase_release(view);
    return NULL;
}

struct phase *phase_with_scratch(struct phase *phase, struct scratch_range range,
                                 struct error *error)
{
    if (!scratch_check(range, error))
        return NULL;
    struct scratch_range ranges[MAX_TILES];
    for (uint32_t tile = 0; tile < MAX_TILES; tile++)
        ranges[tile] = range;
    return phase_with_tile_scratch(phase, ranges, error);
}

struct phase *phase_inherit_scratch(struct phase *made, const struct phase *original,
                                    struct error *error)
{
    if (!made || !original->scratch)
        return made;
    struct phase *view = attach(made, original->scratch, error);
    phase_release(made);
    return view;
}
