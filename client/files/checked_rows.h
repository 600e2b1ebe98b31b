/* A snapshot and a rows file of anyone's, read and verified in this process. */
#ifndef XSCHED_CLIENT_FILES_CHECKED_ROWS_H
#define XSCHED_CLIENT_FILES_CHECKED_ROWS_H

#include "common/job/options.h"
#include "common/job/outcome.h"

/*
 * Of the options, only phase_ids, scratch, first_iteration_only and want_phases count. Each
 * selected phase must have rows; with no selection, all rows must have a phase too. The outcome has
 * the tables, and those figures that rows alone can give. One path may be "-". Errors name the
 * file.
 */
struct job_outcome *checked_rows_read(const char *snapshot_path, const char *rows_path,
                                      const struct job_options *options, uint32_t workers,
                                      struct error *error);

#endif
