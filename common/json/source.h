/* A file's bytes on their way to a walk: plain text, or zstd frames if it starts with one. */
#ifndef XSCHED_JSON_SOURCE_H
#define XSCHED_JSON_SOURCE_H

#include <stdatomic.h>
#include <stdio.h>

#include "common/json/walk.h"

/* The caller sets the first five fields and zeroes the rest. */
struct json_source {
    struct walk *walk; /* owned */
    uint64_t max_bytes;
    const atomic_bool *cancel; /* may be NULL */
    bool (*copy_text)(void *context, const char *text, size_t size, struct error *error); /* too */
    void *context;

    uint64_t file_bytes, text_bytes;
    unsigned char magic[4];
    struct unpacker *unpacker;
};

bool json_source_feed(struct json_source *source, const void *bytes, size_t size,
                      struct error *error);
bool json_source_feed_file(struct json_source *source, FILE *file, struct error *error);
bool json_source_finish(struct json_source *source, struct error *error);
size_t json_source_memory(const struct json_source *source);
void json_source_clear(struct json_source *source);

#endif
