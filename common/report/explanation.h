/* An explanation in words, for people and for programs. `outcome` is the one that it explains. */
#ifndef XSCHED_REPORT_EXPLANATION_H
#define XSCHED_REPORT_EXPLANATION_H

#include "common/analysis/explain.h"
#include "common/report/emitter.h"

/* A screenful, in 80 columns. */
void explanation_print(FILE *out, const struct explanation *explanation,
                       const struct job_outcome *outcome);

/* One JSON object, which has the same sentences beside their figures (docs/analysis.md). */
void explanation_emit(struct emitter *emitter, const char *key,
                      const struct explanation *explanation, const struct job_outcome *outcome);

#endif
