/*
 * The farm: plans and leases shared through a remote. It is never trusted and never needed. Every
 * failure is a miss, and a lease is only advice: losing one costs a second search, no more.
 * See docs/farm.md. Any thread may call these functions.
 */
#ifndef XSCHED_DAEMON_FARM_H
#define XSCHED_DAEMON_FARM_H

#include "common/job/cache.h"
#include "daemon/base/counters.h"
#include "daemon/statistics/labels.h"

struct farm;

/* It borrows the settings and counters until the process ends, and connects in the background. */
struct farm *farm_start(const struct remote_settings *settings, struct counters *counters,
                        struct error *error);

/*
 * Once no job is left: sends what is queued, for up to remote-stop-wait. If some of it is lost, it
 * logs that and gives the line. farm_stop() calls it, if nobody has. Both accept NULL.
 */
bool farm_drain(struct farm *farm, struct error *notice);
void farm_stop(struct farm *farm);

/* As in struct job_cache. */
void farm_fetch(struct farm *farm, struct farm_request *request);
enum farm_answer farm_ask(struct farm *farm, struct farm_request *request);
void farm_finish(struct farm *farm, struct farm_request *request, const struct cache_bytes *plan);

/* These three never wait. */
void farm_count_job(struct farm *farm, json_t *labels, const struct label_tally *job,
                    const struct label_limits *limits);
json_t *farm_describe(struct farm *farm);

/* Gives a line if the remote has been down or refused writes since then. Accepts NULL. */
bool farm_notice(struct farm *farm, uint64_t since_ns, struct error *notice);

/* These three wait for the network. A NULL farm gives an error that says so. */
json_t *farm_label_values(struct farm *farm, const char *key, struct error *error);
bool farm_flush(struct farm *farm, struct error *error);

/* A real write, read and delete: a list of {"step", "good", "text"}, with a "cure" if need be. */
json_t *farm_check(struct farm *farm, struct error *error);

#endif
