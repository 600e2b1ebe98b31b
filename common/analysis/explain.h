/* Why a program takes the cycles that it does, and what would shorten it. */
#ifndef XSCHED_ANALYSIS_EXPLAIN_H
#define XSCHED_ANALYSIS_EXPLAIN_H

#include "common/analysis/bottleneck.h"
#include "common/analysis/memory_use.h"

enum { EXPLAINED_PHASES = 4 };

/* A phase, and all that equal it. */
struct costly_phase {
    uint32_t *ids; /* in snapshot order */
    uint32_t count;
    uint32_t index;               /* of the first, in the outcome */
    uint32_t cycles, lower_bound; /* of one */
    struct bottleneck bottleneck;
};

enum advice_kind {
    ADVICE_WIDTHS,
    ADVICE_EFFORT,
    ADVICE_MAP,
    ADVICE_SCRATCH,
    ADVICE_MAP_AND_SCRATCH,
    ADVICE_MOVE,
};

/* A change to the program or its options as given. A map and scratch imply --select-widths. */
struct advice {
    enum advice_kind kind;
    uint64_t cycles; /* of the whole program, scheduled with the change */
    struct byte_range scratch;
    struct buffer_move move;
    uint32_t phase; /* that the move is in, among the costly phases */
};

struct explanation {
    uint64_t cycles, lower_bound;
    uint32_t phase_count;
    bool select_widths; /* was given already */

    struct costly_phase costly[EXPLAINED_PHASES]; /* the costliest first */
    uint32_t costly_count;

    bool advised;                                         /* explain_advise() has run */
    struct advice advice[ADVICE_MOVE + EXPLAINED_PHASES]; /* what gains, the most first */
    uint32_t advice_count;
};

/* What binds the costliest phases. The outcome must have its tables and phases. */
bool explain_outcome(const struct job_outcome *outcome, struct explanation *explanation,
                     struct error *error);

/* Adds the advice, which takes some ten more runs of the options that gave the outcome. */
bool explain_advise(const struct job_service *service, const struct job_options *options,
                    const struct job_outcome *outcome, struct explanation *explanation,
                    struct error *error);

void explanation_clear(struct explanation *explanation); /* also after a failure */

#endif
