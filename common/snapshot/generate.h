/* Synthetic workloads. The phases depend on the options alone, on every platform. */
#ifndef XSCHED_SNAPSHOT_GENERATE_H
#define XSCHED_SNAPSHOT_GENERATE_H

#include "common/snapshot/reader.h"

struct workload_options {
    const char *name;    /* of an entry in `workloads` */
    uint32_t tile_count; /* 2 or more; 0 for MAX_TILES */
    uint32_t transfers;  /* roughly, over all phases; 0 for the workload's usual size */
    uint32_t iterations; /* of the Repeat loop; 0 or 1 for none */
    uint64_t seed;
};

struct generator;

struct workload {
    const char *name;
    uint32_t usual_transfers; /* on MAX_TILES tiles */
    void (*generate)(struct generator *generator);
};

extern const struct workload workloads[];               /* ends with a NULL name */
const struct workload *workload_find(const char *name); /* NULL if there is none */

/* Gives the sink each phase in turn, with ids from 0, and holds only one at a time. */
bool workload_generate(const struct workload_options *options, phase_sink *sink, void *context,
                       struct error *error);

#endif
