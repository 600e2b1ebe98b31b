/* What `compare` needs of a saved report: ours as text or JSON, or a log of ipu-stack's bench. */
#ifndef XSCHED_CLIENT_FILES_COMPARE_INPUT_H
#define XSCHED_CLIENT_FILES_COMPARE_INPUT_H

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum saved_figure {
    SAVED_ID,
    SAVED_HORIZON,
    SAVED_ROW_WORDS,
    SAVED_MIN_TIME, /* times are in microseconds */
    SAVED_MEDIAN_TIME,
    SAVED_P95_TIME,
    SAVED_TRANSFERS, /* -1 where the report leaves it out */
    SAVED_FIGURES,
};

struct saved_phase {
    int64_t figures[SAVED_FIGURES];
};

struct saved_report {
    uint32_t iterations;        /* 0 where the report leaves it out */
    struct saved_phase *phases; /* by ascending id; the caller frees them */
    size_t count, room;
};

/* "-" is standard input. An error names the file. */
bool saved_report_read(const char *path, struct saved_report *report, struct error *error);

#endif
