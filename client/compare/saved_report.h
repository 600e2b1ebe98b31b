/* What `compare` needs of a saved report: ours as text or JSON, or a log of ipu-stack's bench. */
#ifndef XSCHED_CLIENT_COMPARE_SAVED_REPORT_H
#define XSCHED_CLIENT_COMPARE_SAVED_REPORT_H

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum { NO_FIGURE = -1 }; /* in place of one that a report leaves out */

enum saved_figure {
    SAVED_ID,
    SAVED_HORIZON,
    SAVED_ROW_WORDS,
    SAVED_MIN_TIME, /* times are in microseconds */
    SAVED_MEDIAN_TIME,
    SAVED_P95_TIME,
    SAVED_TRANSFERS, /* may be NO_FIGURE */
    SAVED_FIGURES,
};

/* The figures of the whole run. Any may be NO_FIGURE. */
enum run_figure { RUN_TILES, RUN_ITERATIONS, RUN_TABLE_BYTES, RUN_PATCHED_BYTES, RUN_FIGURES };

struct saved_phase {
    int64_t figures[SAVED_FIGURES];
};

struct saved_report {
    const char *name;   /* of the file, for messages */
    char snapshot[256]; /* the start of its name; may be empty */
    int64_t figures[RUN_FIGURES];
    bool cached; /* a cache served some phase, so the times are not the scheduler's */
    struct saved_phase *phases; /* by ascending id; the caller frees them */
    size_t count, room;
};

/* "-" is standard input. A report that is not whole is refused. An error names the file. */
bool saved_report_read(const char *path, struct saved_report *report, struct error *error);

#endif
