/* The report of a job (docs/commands.md). Scripts parse it: keys keep their order and meaning. */
#ifndef XSCHED_REPORT_LINES_H
#define XSCHED_REPORT_LINES_H

#include <stdio.h>

#include "common/job/options.h"
#include "common/job/outcome.h"

struct report_request {
    const char *snapshot; /* its name; UTF-8 if `json` */
    const struct job_options *options;
    bool json;
    bool slack; /* needs the tables */
    bool dump;  /* needs the tables and the phases */
    uint32_t dump_tile;
    uint64_t start_ns; /* of the command, by clock_ns() */
};

/* The caller checks the stream for write errors. */
bool report_write(FILE *out, const struct report_request *request,
                  const struct job_outcome *outcome, struct error *error);

#endif
