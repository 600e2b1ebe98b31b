/* The progress line, which is drawn on stderr only if that is a terminal. */
#ifndef XSCHED_CLIENT_CLI_PROGRESS_H
#define XSCHED_CLIENT_CLI_PROGRESS_H

#include "common/job/job.h"

struct progress_line {
    bool enabled;
    uint64_t input_bytes; /* 0 if unknown */
    uint64_t start_ns, drawn_ns;
    int width; /* of what is on the screen */
};

struct progress_line progress_begin(uint64_t input_bytes);
void progress_draw(void *context, const struct job_progress *progress); /* the line */
void progress_erase(struct progress_line *line);

#endif
