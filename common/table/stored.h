/* A row table as bytes, for the cache and the socket: the versioned form of docs/formats.md. */
#ifndef XSCHED_TABLE_STORED_H
#define XSCHED_TABLE_STORED_H

#include <stddef.h>

#include "common/base/error.h"
#include "common/table/table.h"

size_t table_stored_size(const struct row_table *table);
void table_store(const struct row_table *table, void *bytes);

/*
 * Trusts nothing, and needs no alignment. Every start and patch offset of the result is in bounds
 * and every row has a word, but only the verifier can say that the rows are right.
 */
struct row_table *table_load(const void *bytes, size_t size, struct error *error);

#endif
