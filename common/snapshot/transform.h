/* Phases made from other phases. Each result is a new reference. */
#ifndef XSCHED_SNAPSHOT_TRANSFORM_H
#define XSCHED_SNAPSHOT_TRANSFORM_H

#include "common/machine/geometry.h"
#include "common/snapshot/builder.h"

/* A transfer on its way into a new phase. The spec's arrays are the two here, which may be changed.
 */
struct transfer_copy {
    uint32_t index; /* in the old phase */
    struct transfer_spec spec;
    uint32_t *sources;
    struct destination destinations[MAX_TILES];
    struct phase_builder builder;
};

static inline bool transfer_copy_add(struct transfer_copy *copy, struct error *error)
{
    return phase_builder_add(&copy->builder, &copy->spec, error);
}

/*
 * Adds it in pieces of at most so many words. They are about equal, so that none is awkwardly
 * short, and all but the last are even, so that they keep the transfer's alignment. Destinations
 * past the first `moving_destinations` get every piece at the same address.
 */
bool transfer_copy_add_pieces(struct transfer_copy *copy, uint32_t most_words,
                              size_t moving_destinations, struct error *error);

/* Alters the copy and adds it, any number of times. */
typedef bool transfer_rewriter(const void *context, struct transfer_copy *copy,
                               struct error *error);

/* The result has the old phase's scratch, unchecked. */
struct phase *phase_rewrite(const struct phase *phase, transfer_rewriter *rewriter,
                            const void *context, struct error *error);

/* With only the first source address of each transfer. */
struct phase *phase_first_iteration(const struct phase *phase, struct error *error);

/* With every transfer moved, but not the scratch. An error names the first that is then invalid. */
struct phase *phase_relocate(const struct phase *phase, int64_t bytes, struct error *error);

#endif
