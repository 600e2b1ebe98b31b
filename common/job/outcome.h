/* What a finished job gives. figures.c names the figures, and records.c stores them. */
#ifndef XSCHED_JOB_OUTCOME_H
#define XSCHED_JOB_OUTCOME_H

#include <stdint.h>

#include "common/base/hash.h"
#include "common/schedule/schedule.h"
#include "common/snapshot/phase.h"
#include "common/table/table.h"

/* All that is known of a solved problem, short of its rows. */
struct solution {
    struct hash table; /* table_hash(); the row fingerprint is table.low */
    uint64_t cost_ns;  /* what it took to make and verify, and so what a hit saves */
    uint32_t horizon;
    uint32_t row_words, maximum_row_words;
    uint32_t patch_words;
    uint32_t first_activity_span;
    uint32_t reserved; /* 0 */
    struct plan_figures plan;
};

enum reuse { REUSE_NONE, REUSE_TABLE, REUSE_PLAN };
enum origin { ORIGIN_NONE, ORIGIN_LOCAL, ORIGIN_REMOTE }; /* the cache that had it */

enum { PHASE_LABEL_SIZE = 64 };

struct phase_figures {
    uint32_t id;
    uint32_t transfers, destinations;
    uint32_t repeat_iterations;
    char label[PHASE_LABEL_SIZE]; /* from the snapshot's phase_labels; usually empty */
    uint32_t estimated_row_bytes;
    uint64_t footprint_ns;
    uint32_t estimated_row_words; /* with cost_only */

    /* The rest is zero with footprint_only. cost_only gives the horizon and the lower bound. */
    struct solution solution;
    uint32_t reuse;  /* enum reuse */
    uint32_t origin; /* enum origin; that of the equal phase, if it shared the result of one */
    uint64_t codegen_min_ns, codegen_median_ns, codegen_p95_ns, codegen_max_ns;
    uint64_t validation_median_ns;
};

struct job_figures {
    uint32_t tile_count;
    uint32_t phase_count; /* of those selected */
    uint64_t estimated_table_bytes, unshared_table_bytes;
    uint64_t table_bytes;         /* of the real rows, with sharing */
    uint64_t patched_table_bytes; /* the same with the values of Repeat patches, on fullest_tile */
    uint64_t fullest_tile;
};

/* Each pointer holds a reference, or is NULL if the options did not ask for it. */
struct phase_result {
    struct phase_figures figures;
    struct row_table *table; /* want_tables; equal phases may point to the same one */
    struct phase *phase;     /* want_phases: what was scheduled, after any move or cut */
    struct phase *selected;  /* want_selected: plan_selected_phase() */
};

enum stage {
    STAGE_READ,
    STAGE_LOOK_UP,
    STAGE_SCHEDULE,
    STAGE_ENCODE,
    STAGE_VERIFY,
    STAGE_STORE,
    STAGE_COUNT,
};

/* A stretch of one thread's time. */
struct trace_event {
    uint64_t start_ns, end_ns; /* since the job started */
    uint32_t phase_id;
    uint32_t worker;    /* from 1; 0 for the cache's writer */
    uint32_t stage;     /* enum stage */
    uint16_t has_phase; /* reading and the whole-file steps have none */
    uint16_t helping;   /* with a task that another worker runs */
};

/* The struct and both arrays come from malloc. */
struct job_outcome {
    struct job_figures figures;
    struct phase_result *phases; /* in snapshot order */
    struct trace_event *events;  /* want_trace */
    uint64_t event_count;
    char notice[sizeof(
        struct error)]; /* one line on trouble that did not stop the job; usually empty */
};

/* With figures.phase_count zeroed results. NULL when out of memory. */
struct job_outcome *job_outcome_create(struct job_figures figures);
void job_outcome_free(struct job_outcome *outcome); /* accepts NULL */

struct footprint_sum;

/* Sets the three figures of the real rows from a sum of measured footprints. */
void job_figures_take_tables(struct job_figures *figures, const struct footprint_sum *sum);

const char *stage_name(enum stage stage);

#endif
