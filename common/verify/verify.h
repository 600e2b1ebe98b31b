/* The verifier: decodes a table's words and checks rules R1 to R12 against the phase. */
#ifndef XSCHED_VERIFY_VERIFY_H
#define XSCHED_VERIFY_VERIFY_H

#include "common/base/error.h"
#include "common/base/runner.h"
#include "common/snapshot/phase.h"
#include "common/table/table.h"

/*
 * The rows may be anyone's. A broken rule is an ERROR_INPUT that names the rule, the tile and the
 * cycle, and is the same however many threads the runner has.
 */
bool verify_table(const struct phase *phase, const struct row_table *table,
                  const struct runner *runner, struct error *error);

#endif
