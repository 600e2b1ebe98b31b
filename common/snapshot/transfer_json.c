#include "common/snapshot/transfer_json.h"

#include "common/base/util.h"

enum { SOURCE, SOURCE_ADDRESSES, DESTINATIONS, WORDS, WIDTH, SOURCE_ADDRESS };
static const struct scan_key transfer_keys[] = {
    SCAN_KEY("source"), SCAN_KEY("source_addresses"), SCAN_KEY("destinations"), SCAN_KEY("words"),
    SCAN_KEY("width"),  SCAN_KEY("source_address"),
};

enum { TILE, ADDRESS };
static const struct scan_key destination_keys[] = {SCAN_KEY("tile"), SCAN_KEY("address")};

static bool scan_destination_object(struct scan *scan, struct destination *to)
{
    if (!scan_open(scan, '{', "a destination"))
        return false;
    unsigned seen = 0, key = 0;
    for (bool first = true; scan_more(scan, '}', first); first = false) {
        if (!scan_key(scan, destination_keys, COUNT_OF(destination_keys), &seen, &key))
            return false;
        if (!(key == TILE      ? scan_u32(scan, "tile", &to->tile)
              : key == ADDRESS ? scan_u32(scan, "address", &to->address)
                               : scan_skip(scan)))
            return false;
    }
    return scan_require(scan, destination_keys, seen, 1U << TILE | 1U << ADDRESS);
}

static bool take_in_pair(struct scan *scan, char character)
{
    return scan_take(scan, character) ||
           scan_expected(scan, "a pair, [tile, address]", "a destination");
}

static bool scan_destination_pair(struct scan *scan, struct destination *to)
{
    return take_in_pair(scan, '[') && scan_u32(scan, "tile", &to->tile) &&
           take_in_pair(scan, ',') && scan_u32(scan, "address", &to->address) &&
           take_in_pair(scan, ']');
}

static bool scan_destinations(struct scan *scan, struct scanned_transfer *transfer)
{
    if (!scan_open(scan, '[', "destinations"))
        return false;
    size_t count = 0;
    for (; scan_more(scan, ']', count == 0); count++) {
        char first = scan_peek(scan);
        if (first != '[' && first != '{')
            return scan_expected(scan, "an object or a pair", "a destination");
        if (count == MAX_TILES)
            return scan_fail(scan, ERROR_INPUT, "more than %d destinations, so some duplicate",
                             MAX_TILES);
        struct destination *to = &transfer->destinations[count];
        if (!(first == '[' ? scan_destination_pair(scan, to) : scan_destination_object(scan, to)))
            return false;
        transfer->spellings |= 1U << (first == '[' ? SPELLING_PAIR : SPELLING_OBJECT);
    }
    transfer->spec.destination_count = count;
    return scan->state == SCAN_OK;
}

static bool scan_sources(struct scan *scan, size_t limit, struct scanned_transfer *transfer)
{
    if (!scan_open(scan, '[', "source_addresses"))
        return false;
    size_t count = 0;
    for (; scan_more(scan, ']', count == 0); count++) {
        uint32_t address = 0;
        if (!scan_u32(scan, "source address", &address))
            return false;
        if (count == limit)
            return scan_fail(scan, ERROR_LIMIT, "more than %zu iterations (max-iterations)", limit);
        transfer->source_addresses[count] = address;
    }
    transfer->spec.source_count = count;
    transfer->spellings |= 1U << SPELLING_SOURCE_LIST;
    return scan->state == SCAN_OK;
}

static bool scan_width(struct scan *scan, struct scanned_transfer *transfer)
{
    static const char usual[] = "\"Word32\"";
    scan_peek(scan);
    const char *start = scan->at;
    if (memcmp(start, usual, sizeof usual - 1) == 0) {
        scan->at += sizeof usual - 1;
        return true;
    }
    char width[40];
    if (!scan_string(scan, "width", width, sizeof width))
        return false;
    transfer->spec.paired = strcmp(width, "Paired64") == 0;
    transfer->spellings |= (unsigned)transfer->spec.paired << SPELLING_PAIRED;
    if (transfer->spec.paired || strcmp(width, "Word32") == 0)
        return true;
    scan->at = start;
    return scan_fail(scan, ERROR_INPUT, "unknown width \"%s\" (Word32 or Paired64)", width);
}

static bool scan_member(struct scan *scan, unsigned key, size_t max_iterations,
                        struct scanned_transfer *transfer)
{
    switch (key) {
    case SOURCE:
        return scan_u32(scan, "source", &transfer->spec.source);
    case SOURCE_ADDRESSES:
        return scan_sources(scan, max_iterations, transfer);
    case DESTINATIONS:
        return scan_destinations(scan, transfer);
    case WORDS:
        return scan_u32(scan, "words", &transfer->spec.words);
    case WIDTH:
        return scan_width(scan, transfer);
    case SOURCE_ADDRESS:
        transfer->spec.source_count = 1;
        transfer->spellings |= 1U << SPELLING_ONE_SOURCE;
        return scan_u32(scan, "source_address", transfer->source_addresses);
    default:
        return scan_skip(scan);
    }
}

bool scan_transfer(struct scan *scan, size_t max_iterations, struct scanned_transfer *transfer)
{
    transfer->spec = (struct transfer_spec){.source_addresses = transfer->source_addresses,
                                            .destinations = transfer->destinations};
    transfer->spellings = 0;
    if (!scan_open(scan, '{', "a transfer"))
        return false;
    unsigned seen = 0, key = 0;
    for (bool first = true; scan_more(scan, '}', first); first = false)
        if (!scan_key(scan, transfer_keys, COUNT_OF(transfer_keys), &seen, &key) ||
            !scan_member(scan, key, max_iterations, transfer))
            return false;
    unsigned required = 1U << SOURCE | 1U << DESTINATIONS | 1U << WORDS;
    if (!(seen & 1U << SOURCE_ADDRESS))
        required |= 1U << SOURCE_ADDRESSES;
    return scan_require(scan, transfer_keys, seen, required);
}
