/* Writes a rows file, a phase at a time. The caller checks the stream for write errors. */
#ifndef XSCHED_ROWS_ROWS_WRITER_H
#define XSCHED_ROWS_ROWS_WRITER_H

#include <stdbool.h>
#include <stdio.h>

#include "common/table/table.h"

struct activities;

struct rows_writer {
    FILE *file;
    bool has_phase;
};

struct rows_writer rows_write_begin(FILE *file, uint32_t tile_count);

/* `activities` may be NULL. */
void rows_write_phase(struct rows_writer *writer, uint32_t id, const struct row_table *table,
                      const struct activities *activities);
void rows_write_end(struct rows_writer *writer);

#endif
