/*
 * Scratch memory: a range on each tile that no transfer touches, and that rows may overwrite (R11).
 *
 * It is part of a phase, so of its hash and its stored form, and the transforms keep it.
 */
#ifndef XSCHED_SNAPSHOT_SCRATCH_H
#define XSCHED_SNAPSHOT_SCRATCH_H

#include "common/base/error.h"
#include "common/snapshot/phase.h"

/* "ADDRESS:BYTES", each in decimal or after 0x. The range is checked too. */
bool scratch_parse(const char *text, struct scratch_range *range, struct error *error);

/* Whole words of tile memory. A range of no bytes passes, wherever it lies. */
bool scratch_check(struct scratch_range range, struct error *error);

/*
 * A new reference to the same transfers, which are not copied, with this scratch in place of any
 * that they had. `ranges` has one for each tile. An error names the first transfer that touches it.
 */
struct phase *phase_with_tile_scratch(struct phase *phase, const struct scratch_range *ranges,
                                      struct error *error);

/* The same, with one range on all tiles. */
struct phase *phase_with_scratch(struct phase *phase, struct scratch_range range,
                                 struct error *error);

/*
 * Gives `made` the scratch of `original`, with no check, so its transfers may write there. It takes
 * over the reference to `made`, and passes on a NULL.
 */
struct phase *phase_inherit_scratch(struct phase *made, const struct phase *original,
                                    struct error *error);

/* The check of phase_with_tile_scratch, on the scratch that a phase has. */
bool phase_avoids_scratch(const struct phase *phase, struct error *error);

#endif
