/* Reads a rows file, ours or another tool's, plain or zstd-compressed, a phase at a time. */
#ifndef XSCHED_ROWS_ROWS_READER_H
#define XSCHED_ROWS_ROWS_READER_H

#include <stdio.h>

#include "common/base/error.h"
#include "common/table/table.h"

/* Takes over the reference to the table, even if it fails. Its error is passed on unchanged. */
typedef bool table_sink(void *context, uint32_t id, struct row_table *table, struct error *error);

/*
 * Tables come in file order, with unique ids, and are as sound as those of table_load. Their
 * horizon and tile_cycles are what the file claims, and `iterations` is 1 where there is no patch.
 * An error names the place and the cause; the caller adds the file's name. `tile_count` may be
 * NULL.
 */
bool rows_read_file(FILE *file, table_sink *sink, void *context, uint32_t *tile_count,
                    struct error *error);

#endif
