/* A file's bytes on their way to a walk: plain text, or zstd frames if it starts with one. */
#ifndef XSCHED_JSON_SOURCE_H
#define XSCHED_JSON_SOURCE_H

#include <stdatomic.h>
#include <stdio.h>

#include "common/json/walk.h"

/* The caller sets the first three fields and zeroes the rest. */
struct source {
    struct walk *walk; /* owned */
    uint64_t max_bytes;
    const atomic_bool *cancel; /* may be NULL */

    uint64_t file_bytes, text_bytes;
    unsigned char magic[4];
    struct unpacker *unpacker;
};

bool source_feed(struct source *source, const void *bytes, size_t size, struct error *error);
bool source_feed_file(struct source *source, FILE *file, struct error *error);
bool source_finish(struct source *source, struct error *error);
void source_clear(struct source *source);

#endif
