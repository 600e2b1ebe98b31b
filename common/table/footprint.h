/*
 * How much tile memory rows take: estimated from a phase, or measured on its table. A footprint
 * is all that the totals need to know of a phase, so phases and tables need not be kept.
 */
#ifndef XSCHED_TABLE_FOOTPRINT_H
#define XSCHED_TABLE_FOOTPRINT_H

#include <stddef.h>

#include "common/base/error.h"
#include "common/snapshot/phase.h"
#include "common/table/table.h"

struct row_footprint {
    uint64_t signature; /* equal for rows that can share storage; 0 for one that cannot */
    uint32_t tile;
    uint32_t bytes[3];    /* what its first use costs, its second, and each later one */
    uint64_t patch_bytes; /* the values of its Repeat patches; 0 in an estimate */
};

/* One block without pointers, which free() releases. */
struct footprint {
    uint32_t tile_count;
    uint32_t maximum_row_bytes;
    size_t row_count;
    struct row_footprint rows[]; /* of the active tiles */
};

struct footprint *footprint_estimate(const struct phase *phase, struct error *error);

/* Of rows that keep R1. */
struct footprint *footprint_measure(const struct row_table *table, struct error *error);

/* A tile's sum over a snapshot's phases. */
struct table_bytes {
    uint64_t shared, unshared; /* rows alone */
    uint64_t patches;          /* the values of Repeat patches, which need room as well */
};

/* Takes footprints of one kind and one tile count, in any order. Not for two threads at once. */
struct footprint_sum;

struct footprint_sum *footprint_sum_create(struct error *error);
bool footprint_sum_add(struct footprint_sum *sum, const struct footprint *footprint,
                       struct error *error);
struct table_bytes footprint_sum_tile(const struct footprint_sum *sum, uint32_t tile);
struct table_bytes footprint_sum_result(const struct footprint_sum *sum); /* each the largest */

/* The first tile with the most bytes of shared rows and patches together. */
uint32_t footprint_sum_fullest_tile(const struct footprint_sum *sum);

void footprint_sum_free(struct footprint_sum *sum); /* accepts NULL */

#endif
