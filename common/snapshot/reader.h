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

/* A longer label is cut, between characters. */
enum { SNAPSHOT_LABEL_SIZE = 64 };

struct snapshot_options {
    const struct snapshot_limits *limits; /* copied; NULL for the defaults */
    const uint32_t *selected;             /* copied; ids, in any order, that must all be there */
    size_t selected_count;                /* 0 for all. Other phases are checked and not kept */
    const atomic_bool *cancel;            /* may be NULL */
    phase_sink *sink;
    /* May be NULL. It sees the JSON text, after decompression, before the reader does. */
    bool (*copy_text)(void *context, const char *text, size_t size, struct error *error);
    void *context;
};

struct snapshot_reader;

struct snapshot_reader *snapshot_reader_create(const struct snapshot_options *options,
                                               struct error *error);
bool snapshot_reader_feed(struct snapshot_reader *reader, const void *bytes, size_t size,
                          struct error *error);
bool snapshot_reader_feed_file(struct snapshot_reader *reader, FILE *file, struct error *error);
bool snapshot_reader_finish(struct snapshot_reader *reader, struct error *error);
void snapshot_reader_free(struct snapshot_reader *reader); /* accepts NULL */

/* 0 until it has been read. */
uint32_t snapshot_reader_tile_count(const struct snapshot_reader *reader);

/*
 * Bytes that it holds: text, zstd's window, and the phases that have been read, wholly or partly,
 * and not yet given to the sink.
 */
size_t snapshot_reader_memory(const struct snapshot_reader *reader);

/* Whether a few bytes of input may stand for much text. True until the first four have come. */
bool snapshot_reader_compressed(const struct snapshot_reader *reader);

/*
 * What the snapshot's "phase_labels" calls a phase, in UTF-8, or "". It is complete after
 * snapshot_reader_finish, and lives as long as the reader.
 */
const char *snapshot_reader_label(const struct snapshot_reader *reader, uint32_t id);

/* All of the above, on the rest of a file. `tile_count` may be NULL. */
bool snapshot_read_file(FILE *file, const struct snapshot_options *options, uint32_t *tile_count,
                        struct error *error);

#endif
