/*
 * A client's connection. It has one request in hand at a time, which a handler moves along.
 *
 * Memory is bounded in both directions: frames are read only while the handler is hungry and the
 * client takes its replies, and handlers produce only until the peer is congested.
 */
#ifndef XSCHED_DAEMON_SERVER_PEER_H
#define XSCHED_DAEMON_SERVER_PEER_H

#include "daemon/server/server.h"
#include "proto/fields.h"

struct peer;

/*
 * One type of request. Every function but `start` may be NULL. One that fails ends the connection,
 * and the client gets its error.
 */
struct handler {
    const char *type;
    size_t state_size; /* of peer->state, which starts zeroed */
    bool logs_own_errors;
    bool (*start)(struct peer *peer, json_t *request, struct error *error);

    /* While `hungry`: a message, data that none announced, and what peer_expect() collected. */
    bool (*take_message)(struct peer *peer, json_t *message, struct error *error);
    bool (*take_data)(struct peer *peer, const struct frame *frame, struct error *error);
    void (*take_blob)(struct peer *peer, struct cache_bytes blob);

    /* Does what can be done now. It is called after anything has happened, but not during `work`.
     */
    bool (*advance)(struct peer *peer, struct error *error);

    /* Runs off the loop after peer_work_off_loop(). It may use the state and the cache, no more. */
    bool (*work)(struct peer *peer, struct error *error);

    void (*release)(struct peer *peer); /* however the request ended, even if `start` failed */
};

enum peer_stage {
    PEER_SERVING,
    PEER_DRAINING, /* it has been sent an error; what it still sends is thrown away */
    PEER_CLOSING,
    PEER_CLOSED, /* and to be freed when its work off the loop ends */
};

struct peer {
    struct server *server;
    uv_pipe_t pipe;
    TAILQ_ENTRY(peer) link;
    uid_t uid;
    pid_t pid;
    enum peer_stage stage;
    bool greeted, reading;
    uint64_t request_count;
    struct error failure; /* of kind ERROR_NONE until there is one */

    const struct handler *handler; /* NULL between requests */
    void *state;
    bool hungry, finished, awaits_stop; /* set by the handler */
    struct job *job;                    /* the handler's, if it has one; for progress */
    atomic_bool woken;

    uv_work_t work;
    bool off_loop;
    struct error work_error;

    struct frame_decoder decoder;
    struct cache_bytes blob;
    size_t blob_filled;

    size_t unreleased;         /* bytes of writes that have not been called back */
    uint64_t queued, written;  /* bytes, ever; `written` is as of the last tick */
    uint64_t waiting_since_ms; /* for the client */
};

/* For the server. */
void peer_accept(struct server *server, uv_stream_t *listener);
void peer_pump(struct peer *peer);
void peer_tick(struct peer *peer);
void peer_close(struct peer *peer); /* it is freed later, so lists of peers can be walked */

/* Both take their argument. NULL counts as a failed allocation, which closes the peer. */
void peer_send(struct peer *peer, json_t *message);
void peer_send_data(struct peer *peer, struct cache_bytes bytes);
bool peer_congested(const struct peer *peer);

/* Sends the request's last message. */
void peer_finish(struct peer *peer, json_t *message);

void peer_wake(void *peer); /* from any thread */
void peer_work_off_loop(struct peer *peer);

/* Has the next `size` bytes of data, at least one, collected for take_blob. */
bool peer_expect(struct peer *peer, size_t size, struct error *error);

/* The client's name space in the cache (common/job/key.h). */
uint32_t peer_user(const struct peer *peer);

/* Fails unless the client is the daemon's own user or root. */
bool peer_may(const struct peer *peer, const char *action, struct error *error);

/* In dispatch.c: hands a frame to the handler, or starts a request with it. */
bool peer_dispatch(struct peer *peer, const struct frame *frame, struct error *error);
void peer_end_request(struct peer *peer);

#endif
