/* The labels' figures for the whole farm: one JSON entry, in the form and limits of labels.h. */
#ifndef XSCHED_DAEMON_FARM_TALLIES_H
#define XSCHED_DAEMON_FARM_TALLIES_H

#include "daemon/farm/lease.h"
#include "daemon/statistics/labels.h"

struct tallies;

struct tallies *tallies_start(struct remote *remote, struct leases *leases,
                              const struct remote_settings *settings, struct counters *counters,
                              struct error *error);
void tallies_drain(struct tallies *tallies, uint64_t until_ns);
void tallies_free(struct tallies *tallies); /* accepts NULL */

/* Copies the job's figures, to be sent in the background. */
void tallies_add(struct tallies *tallies, json_t *labels, const struct label_tally *job,
                 const struct label_limits *limits);

/* {VALUE: tally} for one key. It waits for the store. */
json_t *tallies_read(struct tallies *tallies, const char *key, struct error *error);

#endif
