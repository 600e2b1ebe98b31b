/*
 * A job's options, progress and results as JSON (docs/protocol.md). The functions that make JSON
 * return NULL when out of memory.
 */
#ifndef XSCHED_PROTO_JOB_MESSAGES_H
#define XSCHED_PROTO_JOB_MESSAGES_H

#include "common/job/job.h"
#include "proto/fields.h"

/*
 * Only what differs from the defaults is sent, and an unknown option is refused. So a newer client
 * works with an older daemon until it asks for something new, and is then told.
 */
json_t *options_to_json(const struct job_options *options);

/* `object` may be NULL. The caller frees `phase_ids`, also after a failure. */
bool options_from_json(json_t *object, struct job_options *options, struct error *error);

extern const struct field progress_fields[];
bool progress_from_message(const json_t *message, struct job_progress *progress,
                           struct error *error);

/* The outcome's figures and its notice. */
json_t *result_to_message(const struct job_outcome *outcome);
bool result_from_message(const json_t *message, struct job_outcome *outcome, struct error *error);

json_t *phase_figures_to_message(const struct phase_figures *figures);
bool phase_figures_from_message(const json_t *message, struct phase_figures *figures,
                                struct error *error);

json_t *events_to_message(const struct trace_event *events, size_t count);

/* Adds the message's events to those of the outcome. */
bool events_from_message(const json_t *message, struct job_outcome *outcome, struct error *error);

#endif
