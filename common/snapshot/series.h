/*
 * Most transfers come in series, which gather one tile's scattered words into a buffer on another.
 * A pass that needs only the series' ends does a small part of the work.
 */
#ifndef XSCHED_SNAPSHOT_SERIES_H
#define XSCHED_SNAPSHOT_SERIES_H

#include "common/base/work.h"
#include "common/snapshot/phase.h"

/*
 * Any one transfer, or several in a row from one tile to another, each with one source address and
 * each writing where the last stopped. So it writes `words` at each of its first's destinations.
 */
struct transfer_series {
    uint32_t first, count;
    uint32_t words;
    uint32_t first_destination; /* these three are the first transfer's */
    uint16_t destination_count, source;
    uint32_t read_hull; /* a bit for each element from the lowest that it reads to the highest */
};

/* In list order. */
struct series_list {
    const struct transfer_series *items;
    uint32_t count;
};

struct series_list phase_series(struct work *work, const struct phase *phase); /* in scratch */

/* One address to one tile. */
static inline bool transfer_is_simple(const struct transfer *transfer)
{
    return transfer->source_count == 1 && transfer->destination_count == 1;
}

#endif
