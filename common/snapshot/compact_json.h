/*
 * Reads transfers that are spelt exactly as ipu-stack and our own writer spell them: no white space
 * inside, and the keys in their order. That is nearly all the text of nearly all snapshots.
 *
 * It reports nothing. What it does not take, valid or not, is left to transfer_json.h.
 */
#ifndef XSCHED_SNAPSHOT_COMPACT_JSON_H
#define XSCHED_SNAPSHOT_COMPACT_JSON_H

#include "common/snapshot/transfer_json.h"

/* What the transfers may be. They need SPELLING_SOURCE_LIST and one of the two for destinations. */
struct compact_terms {
    bool pairs; /* SPELLING_PAIR, and not SPELLING_OBJECT */
    size_t iterations;
    uint64_t transfers, destinations; /* the most to take; lowered by those taken */
};

/*
 * From just after one transfer of a list, adds those that follow to the builder, and returns where
 * the last of them ends. It leaves any that come near `end`. `room` is overwritten.
 */
const char *compact_add_transfers(const char *text, const char *end, struct compact_terms *terms,
                                  struct phase_builder *builder, struct scanned_transfer *room);

#endif
