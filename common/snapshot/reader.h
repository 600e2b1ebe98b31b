/*
 * Reads a snapshot of version 1 to 4, plain or zstd-compressed, from pieces of any size.
 *
 * Phases come out in snapshot order, each once its object has closed and the schema version and
 * tile count are known. The input is valid only when snapshot_reader_finish says so. An error
 * names the place and the cause; the caller adds the file's name. After one, only free the reader.
 * One thread at a time may use a reader.
 */
#ifndef XSCHED_SNAPSHOT_READER_H
#define XSCHED_SNAPSHOT_READER_H

#include <stddef.h>
#include <stdio.h>

#include "common/base/error.h"
#include "common/snapshot/limits.h"
#include "common/snapshot/phase.h"

/* Takes over the reference to the phase, even if it fails. Its error is passed on unchanged. */
typedef bool phase_sink(void *context, uint32_t id, struct phase *phase, struct error *error);

struct snapshot_options {
    const struct snapshot_limits *limits; /* copied; NULL for the defaults */
    const uint32_t *selected;             /* copied; ids, in any order, that must all be there */
    size_t selected_count;                /* 0 for all. Other phases are checked and not kept */
    const atomic_bool *cancel;            /* may be NULL */
    phase_sink *sink;
    void *context;
};

struct snapshot_reader;

struct snapshot_reader *snapshot_reader_create(const struct snapshot_options *options,
                                               struct error *error);
bool snapshot_reader_feed(struct snapshot_reader *reader, const void *bytes, size_t size,
                          struct error *error);
bool snapshot_reader_finish(struct snapshot_reader *reader, struct error *error);
void snapshot_reader_free(struct snapshot_reader *reader); /* accepts NULL */

/* 0 until it has been read. */
uint32_t snapshot_reader_tile_count(const struct snapshot_reader *reader);

/* Bytes of the phases that have been read, wholly or partly, and not yet given to the sink. */
size_t snapshot_reader_memory(const struct snapshot_reader *reader);

/* All of the above, on the rest of a file. `tile_count` may be NULL. */
bool snapshot_read_file(FILE *file, const struct snapshot_options *options, uint32_t *tile_count,
                        struct error *error);

#endif
