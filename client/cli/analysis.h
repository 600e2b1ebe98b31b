/* For a command that has common/analysis run many jobs, where `submit`'s flags say. */
#ifndef XSCHED_CLIENT_CLI_ANALYSIS_H
#define XSCHED_CLIENT_CLI_ANALYSIS_H

#include "client/cli/submission.h"
#include "common/analysis/explain.h"

typedef bool analysis_task(const struct job_service *service, void *context, struct error *error);

/* Runs the task on the snapshot that `path` names, and prints its error if it fails. */
enum exit_status analysis_run(const struct submission *submission, const struct invocation *call,
                              const char *path, analysis_task *task, void *context);

/* Exits if a flag of `submit` was given that an analysis has no use for. */
void analysis_check(const struct submission *submission, const struct invocation *call);

/*
 * What `explain` says of an outcome that submission_run() gave, with its tables and phases. Clear
 * the explanation after a failure too.
 */
enum exit_status analysis_explain(const struct submission *submission,
                                  const struct invocation *call, const char *path,
                                  const struct job_outcome *outcome,
                                  struct explanation *explanation);

#endif
