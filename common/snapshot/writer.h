/* Writes a snapshot, a phase at a time. The caller checks the stream for write errors. */
#ifndef XSCHED_SNAPSHOT_WRITER_H
#define XSCHED_SNAPSHOT_WRITER_H

#include <stdio.h>

#include "common/snapshot/phase.h"

struct snapshot_writer {
    FILE *file;
    uint32_t version;
    bool has_phase;
};

/* `version` is 3 or 4. */
struct snapshot_writer snapshot_write_begin(FILE *file, uint32_t version, uint32_t tile_count);
void snapshot_write_phase(struct snapshot_writer *writer, uint32_t id, const struct phase *phase);
void snapshot_write_end(struct snapshot_writer *writer);

/* The same, with one more key at the top level, which readers skip. Neither text is escaped. */
void snapshot_write_end_with(struct snapshot_writer *writer, const char *key, const char *json);

#endif
