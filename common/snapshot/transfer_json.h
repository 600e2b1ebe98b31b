/* Scans one transfer of a snapshot, in the spelling of any schema version. */
#ifndef XSCHED_SNAPSHOT_TRANSFER_JSON_H
#define XSCHED_SNAPSHOT_TRANSFER_JSON_H

#include "common/json/scan.h"
#include "common/machine/geometry.h"
#include "common/snapshot/builder.h"

/* What only some versions allow. The version may come last, so it is compared afterwards. */
enum spelling {
    SPELLING_ONE_SOURCE,
    SPELLING_SOURCE_LIST,
    SPELLING_PAIRED,
    SPELLING_OBJECT,
    SPELLING_PAIR,
    SPELLING_COUNT,
};

struct scanned_transfer {
    struct transfer_spec spec; /* points into the arrays below */
    unsigned spellings;        /* a bit for each that was used */
    struct destination destinations[MAX_TILES];
    uint32_t source_addresses[MAX_ITERATIONS];
};

/* Checks only form and types. `max_iterations` is at most MAX_ITERATIONS. */
bool scan_transfer(struct scan *scan, size_t max_iterations, struct scanned_transfer *transfer);

#endif
