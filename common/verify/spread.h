/* Runs a check over the runner's threads, with the verdict that one thread would give. */
#ifndef XSCHED_VERIFY_SPREAD_H
#define XSCHED_VERIFY_SPREAD_H

#include "common/base/error.h"
#include "common/base/runner.h"
#include "common/table/table.h"

/* Checks from `first` up to `end`, in order, and stops at the first fault. */
typedef bool range_check(void *context, uint32_t first, uint32_t end, struct error *error);

/* Over ranges of whole pairs of tiles, with about equal numbers of row words. */
bool spread_tiles(const struct row_table *table, const struct runner *runner, range_check *check,
                  void *context, struct error *error);

#endif
