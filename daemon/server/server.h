/*
 * The daemon's one loop. It moves bytes and control messages, and nothing else: the engine's
 * workers parse and schedule, the writer commits, and libuv's threads wait for the disk.
 */
#ifndef XSCHED_DAEMON_SERVER_SERVER_H
#define XSCHED_DAEMON_SERVER_SERVER_H

#include <sys/queue.h>
#include <uv.h>

#include "common/job/job.h"
#include "daemon/cache/cache.h"
#include "daemon/process/claims.h"
#include "daemon/statistics/statistics.h"

/* Disk work that no client waits for. One round runs at a time. */
struct upkeep {
    uv_work_t work;
    bool running;
    bool wanted;      /* something has been counted since the last round */
    uint64_t last_ms; /* when that began */
    json_t *statistics;
    uint64_t cache_size; /* that the store has, or is being given */
    bool resize, trim;
};

struct server {
    const struct command_line *command_line;
    const struct handler *const *handlers; /* ends with NULL */
    struct settings settings; /* the loop's; other threads may read those that need a restart */
    struct claims claims;
    struct statistics statistics;
    struct cache cache;
    struct engine *engine;

    uv_loop_t loop;
    uv_pipe_t *pipes[MAX_LISTENERS]; /* of claims.listeners; NULL for one that is not bound */
    uv_async_t wake;
    uv_timer_t tick, idle, watch, watchdog;
    uv_signal_t terminate, interrupt, hang_up;
    uv_work_t first_work, last_work;
    struct upkeep upkeep;
    struct error config_error; /* of the last reload */
    const char *needs_restart; /* a setting in which that differed, or NULL */

    TAILQ_HEAD(, peer) peers; /* oldest first */
    uint64_t peer_count, descriptor_room;
    uint64_t started_ms, job_count;
    bool stopping, ending; /* the second once its jobs have ended */
    struct error stop_notice;
    uint64_t deadline_ms; /* when stopping */
};

/* Needs every field above `loop`. */
bool server_open(struct server *server, struct error *error);

/* Serves until it is told to stop or has been idle, and its jobs have ended. */
void server_run(struct server *server);

/* Tells those who asked for the stop that it is complete, and frees the loop. */
void server_close(struct server *server);

void server_stop(struct server *server, const char *reason);
void server_accept(struct server *server, uv_stream_t *listener);
void server_peer_left(struct server *server);
void server_apply_settings(struct server *server);

/* Whether a client started it, and the next client would start one just like it. */
bool server_is_on_demand(const struct server *server);

/* watch.c: listens, and follows changes to the sockets, the cache folder and the config. */
bool watch_begin(struct server *server, struct error *error);
void watch_end(struct server *server);
void watch_reload_settings(struct server *server);

/* Starts a round if one is wanted and due. Returns whether any is still to come or to end. */
bool upkeep_advance(struct server *server);

#endif
