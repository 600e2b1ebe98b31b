/* A job's tasks on their threads: as a Chrome trace, which Perfetto opens, and in a few figures. */
#ifndef XSCHED_REPORT_TRACE_H
#define XSCHED_REPORT_TRACE_H

#include <stdio.h>

#include "common/job/outcome.h"

/* Help with another worker's task is not a task of its own, but its worker counts. */
struct trace_summary {
    uint64_t tasks;
    uint64_t span_ns;
    uint32_t workers;
    /* early[a][b]: the tasks of stage a that began before the last of stage b ended */
    uint64_t early[STAGE_COUNT][STAGE_COUNT];
};

struct trace_summary trace_summarise(const struct job_outcome *outcome);

/* The caller checks the stream for write errors. */
void trace_write(FILE *out, const struct job_outcome *outcome);

#endif
