/* Where a phase's ports idle, read from the words of a verified table. */
#ifndef XSCHED_INSPECT_SLACK_H
#define XSCHED_INSPECT_SLACK_H

#include <stdint.h>

#include "common/base/error.h"
#include "common/table/table.h"

enum { SLACK_PORTS = 8 };

/* The figures of one `slack` line, in its order. */
struct port_slack {
    uint32_t tile;
    const char *port; /* "rx" or "tx"; a static string */
    uint32_t end;
    uint32_t payload_cycles;
    uint32_t transfers;
    uint32_t internal_gap_cycles;
    uint32_t largest_gap;
    uint32_t address_discontinuities;
};

/* The ports that finish last, latest first. Ports that do nothing are left out. */
struct slack {
    uint32_t count;
    struct port_slack ports[SLACK_PORTS];
};

bool slack_measure(const struct row_table *table, struct slack *slack, struct error *error);

/* firstActivitySpanCycles. It reads only the first few words of each row. */
uint32_t slack_first_activity_span(const struct row_table *table);

#endif
