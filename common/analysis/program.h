/*
 * What the analyses work on: a whole program's phases, and a way to have them scheduled. They
 * never schedule by themselves, so the daemon and its cache serve them as they serve any job.
 */
#ifndef XSCHED_ANALYSIS_PROGRAM_H
#define XSCHED_ANALYSIS_PROGRAM_H

#include "common/job/options.h"
#include "common/job/outcome.h"

struct program_phase {
    uint32_t id;
    struct phase *phase; /* a reference */
};

/* Empty when zeroed. */
struct program {
    uint32_t tile_count;
    struct program_phase *phases;
    size_t count, room;
};

/* Takes over the reference, even if it fails. `context` is the program: this is a phase_sink. */
bool program_add(void *context, uint32_t id, struct phase *phase, struct error *error);

/* The outcome must have its phases (want_phases). */
bool program_of_outcome(const struct job_outcome *outcome, struct program *program,
                        struct error *error);

/* For scheduling that program: without the options that have already shaped its phases. */
struct job_options options_for_outcome(const struct job_options *options);

/* The phases that the options select, which then select no more. All must be there. */
bool program_select(const struct program *program, struct job_options *options,
                    struct program *selected, struct error *error);

/* How many tiles have scratch, in the phase where most do. */
uint32_t program_scratch_tiles(const struct program *program, const struct job_options *options);

void program_clear(struct program *program);

/* For each phase, the index of the first that equals it. The array is from malloc. */
uint32_t *program_first_equals(const struct program *program, struct error *error);

/* Runs one job on a program of one phase or more, and waits for it. */
struct job_service {
    struct job_outcome *(*run)(void *context, const struct program *program,
                               const struct job_options *options, struct error *error);
    void *context;
};

/* The sum of the horizons, in which a Repeat phase counts once. */
uint64_t outcome_cycles(const struct job_outcome *outcome);

/* Schedules the program for that sum alone. */
bool program_cycles(const struct job_service *service, const struct program *program,
                    const struct job_options *options, uint64_t *cycles, struct error *error);

#endif
