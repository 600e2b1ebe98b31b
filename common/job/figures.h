/* Every figure of a job's outcome, under the names that the report and the protocol give it. */
#ifndef XSCHED_JOB_FIGURES_H
#define XSCHED_JOB_FIGURES_H

#include "common/job/options.h"
#include "common/job/outcome.h"

enum figure_form { FIGURE_NUMBER, FIGURE_NANOSECONDS, FIGURE_BOOLEAN, FIGURE_TEXT };

struct figure_value {
    uint64_t number;             /* for an enum, whose form is text, its value too */
    char text[PHASE_LABEL_SIZE]; /* empty unless the form is text */
};

struct figure {
    const char *name; /* in the report; NULL if only the protocol has it */
    enum figure_form form;
    unsigned goals;     /* the bits of enum job_goal for which it is known */
    struct field field; /* under its protocol name; zeroed if it is derived from others */
    struct figure_value (*derive)(const void *figures);
};

/*
 * Of struct phase_figures and struct job_figures, in the report's order. A phase's first line has
 * the figures that GOAL_FOOTPRINT knows. Each table ends with an entry whose `goals` is 0.
 */
extern const struct figure phase_figure_table[], job_figure_table[];

const struct figure *figure_find(const struct figure *table, const char *name); /* or NULL */
struct figure_value figure_value(const struct figure *figure, const void *figures);

#endif
