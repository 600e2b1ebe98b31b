/* A file that appears whole or not at all, even if the command fails or is interrupted. */
#ifndef XSCHED_CLIENT_FILES_OUTPUT_H
#define XSCHED_CLIENT_FILES_OUTPUT_H

#include <stdio.h>

#include "common/base/error.h"

struct output {
    FILE *stream;
    const char *path;
    char *target;        /* NULL when the stream is written in place */
    char *temporary;     /* the draft's name, while it has one */
    bool copy_in;        /* the target must not be replaced by another file */
    struct output *next; /* among those that a signal must remove; so it may not move */
};

/* Fails early, before long work, if output_open() is bound to fail or would replace `input`. */
bool output_check(const char *path, const char *input, struct error *error);

/* NULL or "-" is stdout. A descriptor, device or pipe is written in place. Errors name the path. */
bool output_open(struct output *output, const char *path, struct error *error);

/* Reports any write error on the stream, and puts the file in its place. It closes either way. */
bool output_commit(struct output *output, struct error *error);

/* Does nothing to an output that is zeroed or already closed. */
void output_discard(struct output *output);

#endif
