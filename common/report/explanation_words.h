/* The sentences that both forms of an explanation have. */
#ifndef XSCHED_REPORT_EXPLANATION_WORDS_H
#define XSCHED_REPORT_EXPLANATION_WORDS_H

#include "common/analysis/explain.h"
#include "common/report/text.h"

struct short_text phases_in_words(const struct costly_phase *costly); /* "phases 2 and 4" */
struct short_text bottleneck_in_words(const struct costly_phase *costly);

const char *advice_title(enum advice_kind kind);

/* Flags to add, a command to run first, or a change to the program. */
struct short_text advice_in_words(const struct explanation *explanation,
                                  const struct advice *advice);

#endif
