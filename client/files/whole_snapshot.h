/* A snapshot held in memory, both as its text and as its phases. */
#ifndef XSCHED_CLIENT_FILES_WHOLE_SNAPSHOT_H
#define XSCHED_CLIENT_FILES_WHOLE_SNAPSHOT_H

#include "common/analysis/program.h"

struct whole_snapshot {
    char *text; /* unpacked, and followed by JSON_PADDING zero bytes */
    size_t size, room;
    struct program program;
};

/* "-" is stdin. Errors do not name the file. It starts zeroed; clear it after a failure too. */
bool whole_snapshot_read(const char *path, struct whole_snapshot *snapshot, struct error *error);
void whole_snapshot_clear(struct whole_snapshot *snapshot);

#endif
