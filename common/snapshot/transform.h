/* Phases made from other phases. Each result is a new reference. */
#ifndef XSCHED_SNAPSHOT_TRANSFORM_H
#define XSCHED_SNAPSHOT_TRANSFORM_H

#include "common/base/error.h"
#include "common/snapshot/phase.h"

/* With only the first source address of each transfer. */
struct phase *phase_first_iteration(const struct phase *phase, struct error *error);

/* With every transfer moved, but not the scratch. An error names the first that is then invalid. */
struct phase *phase_relocate(const struct phase *phase, int64_t bytes, struct error *error);

#endif
