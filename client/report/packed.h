/* Columns of numbers, in the compact form that client/report/page/data.js reads. */
#ifndef XSCHED_CLIENT_REPORT_PACKED_H
#define XSCHED_CLIENT_REPORT_PACKED_H

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

/* Start with a zeroed one. */
struct packed_column {
    uint8_t *bytes;
    size_t size, room;
    uint32_t count, previous;
    bool failed;
};

void column_put(struct packed_column *column, uint32_t value);

/* Their lengths, then the columns, as bytes for free(). It frees the columns even if it fails. */
void *columns_join(struct packed_column *columns, size_t count, size_t *size, struct error *error);

#endif
