/* One tile's part in a phase, as text. */
#ifndef XSCHED_INSPECT_DUMP_H
#define XSCHED_INSPECT_DUMP_H

#include <stdint.h>
#include <stdio.h>

#include "common/base/error.h"
#include "common/snapshot/phase.h"
#include "common/table/table.h"

/*
 * Writes the text of --dump-tile: the tile's activities, then its row, one instruction a line.
 * The table must have been verified against this phase. A tile that is not there is ERROR_INPUT.
 */
bool dump_tile(FILE *out, uint64_t phase_id, const struct phase *phase,
               const struct row_table *table, uint32_t tile, struct error *error);

#endif
