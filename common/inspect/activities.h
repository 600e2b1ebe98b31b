/*
 * What each tile does and when, for a compiler's profiler and placement passes. Activities are
 * read back from a table's words, so a cached table and another tool's rows have them too.
 */
#ifndef XSCHED_INSPECT_ACTIVITIES_H
#define XSCHED_INSPECT_ACTIVITIES_H

#include <stdint.h>

#include "common/base/error.h"
#include "common/snapshot/phase.h"
#include "common/table/table.h"

enum activity_kind { ACTIVITY_SEND, ACTIVITY_RECEIVE, ACTIVITY_PARTNER_BUSY };

/* One message at one tile, in the first iteration. A transfer that was split has several. */
struct activity {
    uint32_t transfer; /* the one that the message's first word belongs to */
    enum activity_kind kind;
    uint32_t start_cycle, end_cycle;
    uint32_t memory_end_cycle; /* when R7 lets go of the element */
    uint32_t address;          /* of a borrowed lane: the sender's */
    uint32_t words;
};

/* Tile t has list[starts[t]] up to list[starts[t + 1]], in order of start. */
struct activities {
    uint32_t tile_count;
    uint32_t *starts;
    struct activity *list;
};

/* The table must have been verified against this phase. */
struct activities *activities_create(const struct phase *phase, const struct row_table *table,
                                     struct error *error);
void activities_free(struct activities *activities); /* accepts NULL */

/* "Send", "Receive" or "PartnerBusy". */
const char *activity_kind_name(enum activity_kind kind);

#endif
