/* What the report of a job should hold, and in which form (docs/commands.md). */
#ifndef XSCHED_REPORT_REQUEST_H
#define XSCHED_REPORT_REQUEST_H

#include "common/job/options.h"

enum report_format { FORMAT_TABLE, FORMAT_LINES, FORMAT_JSON };

struct report_request {
    const char *snapshot; /* its name; UTF-8 for JSON */
    const struct job_options *options;
    enum report_format format;
    bool colour; /* in the table */
    bool slack;  /* needs the tables */
    bool dump;   /* needs the tables and the phases */
    uint32_t dump_tile;
    uint64_t table_budget; /* bytes a tile */
    uint64_t start_ns;     /* of the command, by clock_ns() */
};

#endif
