/* The HTML report: the page in client/report/page/, with a job's schedules packed into it. */
#ifndef XSCHED_CLIENT_REPORT_REPORT_PAGE_H
#define XSCHED_CLIENT_REPORT_REPORT_PAGE_H

#include <stdio.h>

#include "common/analysis/explain.h"

struct page_request {
    const char *snapshot, *rows; /* the files' names; `rows` is NULL if they were scheduled here */
    uint64_t table_budget;       /* bytes a tile, until the reader sets another */
    const struct explanation *explanation;
};

/* The outcome must have its tables and phases. The caller checks the stream for write errors. */
bool report_page_write(FILE *out, const struct page_request *request,
                       const struct job_outcome *outcome, struct error *error);

#endif
