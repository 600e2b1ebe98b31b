/* Gives tiles new numbers: tile t becomes to[t], which must be a permutation. */
#ifndef XSCHED_SNAPSHOT_RENUMBER_H
#define XSCHED_SNAPSHOT_RENUMBER_H

#include <stdio.h>

#include "common/base/error.h"
#include "common/snapshot/phase.h"

/* A new reference. An error names a Paired64 transfer whose pairs the map would part. */
struct phase *phase_renumber(const struct phase *phase, const uint16_t *to, struct error *error);

/*
 * Writes a valid snapshot's text with its tile numbers replaced and the map as its `tile_map`.
 * All else stays as it was, unknown keys too. The text must be followed by JSON_PADDING zero
 * bytes. The caller checks the stream for write errors.
 */
void snapshot_renumber_text(const char *text, size_t size, const uint16_t *to, uint32_t tile_count,
                            FILE *file);

#endif
