/*
 * Figures for each value of each label, held as they are saved and sent:
 *
 *     {KEY: {VALUE: {"jobs": 3, "passed": 2, ...}}}
 *
 * An object keeps its keys in the order of insertion, which here is the order of use.
 */
#ifndef XSCHED_DAEMON_STATISTICS_LABELS_H
#define XSCHED_DAEMON_STATISTICS_LABELS_H

#include <jansson.h>

#include "daemon/settings/settings.h"
#include "proto/label_tally.h"

enum { MAX_JOB_LABELS = 16, MAX_LABEL_VALUE = 128 };

#define OTHER_VALUES "(other)"

bool label_key_check(const char *key, struct error *error);

/* Of a job's {KEY: VALUE}, which may be NULL. */
bool labels_check(json_t *labels, struct error *error);

/* Returns how many keys and values had to make way. */
uint64_t labels_count(json_t *tallies, json_t *labels, const struct label_tally *job,
                      const struct label_limits *limits);

#endif
