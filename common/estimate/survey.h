/*
 * A phase's components, found without building its streams, which would take a third of the time
 * of a search. They are the scheduler's (common/schedule/problem/components.c), or unions of them.
 */
#ifndef XSCHED_ESTIMATE_SURVEY_H
#define XSCHED_ESTIMATE_SURVEY_H

#include "common/schedule/shape/shape.h"

struct component_summary {
    uint64_t pattern; /* equal in components that differ only in where they are on the chip */
    int64_t bound;    /* of its busiest port */
    int32_t latency;  /* the longest, from the phase's start to a first write */
    int64_t total_latency;
};

struct survey {
    struct arena arena;
    const struct shape *shape;
    bool select_widths;
    struct component_summary *components;
    uint32_t component_count;
    uint32_t port_count;    /* of the tiles' sending and receiving ports, those in use */
    uint32_t *component_of; /* by the tile that sends */
};

/* It borrows the shape. One that was made must be cleared. */
bool survey_make(struct survey *survey, const struct shape *shape, bool select_widths,
                 const struct runner *runner, struct error *error);
void survey_clear(struct survey *survey);

#endif
