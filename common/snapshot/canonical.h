/* A phase as bytes, with its tile count: the versioned binary form of docs/formats.md. */
#ifndef XSCHED_SNAPSHOT_CANONICAL_H
#define XSCHED_SNAPSHOT_CANONICAL_H

#include <stddef.h>

#include "common/base/error.h"
#include "common/snapshot/limits.h"
#include "common/snapshot/phase.h"

size_t phase_stored_size(const struct phase *phase);
void phase_store(const struct phase *phase, void *bytes);

/* Trusts nothing, and needs no alignment. `limits` is NULL for the defaults. */
struct phase *phase_load(const void *bytes, size_t size, const struct snapshot_limits *limits,
                         struct error *error);

#endif
