/* Renumbers a program's tiles, once for all its phases, so that it takes fewer cycles. */
#ifndef XSCHED_ANALYSIS_REMAP_H
#define XSCHED_ANALYSIS_REMAP_H

#include "common/analysis/program.h"
#include "common/machine/geometry.h"

struct tile_map {
    uint16_t to[MAX_TILES]; /* by old number, the new one */
    uint64_t cycles_before, cycles_after;
};

/*
 * `pinned` says for each tile whether it must keep its number, and may be NULL. The options choose
 * the phases whose cycles count, and the map is valid for the others too. Both figures come from
 * scheduling, and if no map is better, the result is the identity.
 */
bool remap_program(const struct job_service *service, const struct program *program,
                   const struct job_options *options, const bool *pinned, struct tile_map *map,
                   struct error *error);

/* Each tile's scratch moves with it. */
bool program_renumber(const struct program *program, const uint16_t *to, struct program *mapped,
                      struct error *error);

#endif
