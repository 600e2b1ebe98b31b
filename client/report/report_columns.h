/* A phase's messages and instructions, in the compact form that client/report/page/data.js reads.
 */
#ifndef XSCHED_CLIENT_REPORT_REPORT_COLUMNS_H
#define XSCHED_CLIENT_REPORT_REPORT_COLUMNS_H

#include "common/base/error.h"
#include "common/snapshot/phase.h"
#include "common/table/table.h"

/* The table must have been verified against the phase. Release the bytes with free(). */
void *report_columns(const struct phase *phase, const struct row_table *table, size_t *size,
                     struct error *error);

#endif
