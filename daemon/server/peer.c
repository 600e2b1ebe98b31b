/* A connection's life: accepting, reading, work off the loop, time-outs and closing. */
#include "daemon/server/peer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "daemon/base/log.h"
#include "proto/job_messages.h"

enum {
    DRAIN_MS = 5000,
    FIRST_REQUEST_MS = 1000, /* that a stopping daemon allows a client that it has just greeted */
};

static uv_stream_t *stream_of(struct peer *peer)
{
    return (uv_stream_t *)&peer->pipe;
}

static void destroy(struct peer *peer)
{
    struct server *server = peer->server;
    peer_end_request(peer);
    frame_decoder_free(&peer->decoder);
    TAILQ_REMOVE(&server->peers, peer, link);
    server->peer_count--;
    free(peer);
    server_peer_left(server);
}

static void on_closed(uv_handle_t *handle)
{
    struct peer *peer = handle->data;
    peer->stage = PEER_CLOSED;
    if (!peer->off_loop)
        destroy(peer);
}

void peer_close(struct peer *peer)
{
    if (peer->stage >= PEER_CLOSING)
        return;
    peer->stage = PEER_CLOSING;
    uv_close((uv_handle_t *)&peer->pipe, on_closed);
}

/* For when the fault is not the request's: the client may try again, or elsewhere. */
static void dismiss(struct peer *peer, const struct error *reason)
{
    if (peer->stage == PEER_SERVING) {
        peer->failure = *reason;
        peer_send(peer, object_with(message_from_error(reason), "closing", json_true()));
    }
    peer_close(peer);
}

/* Closing at once would give a client that is still sending EPIPE, in place of the reason. */
static void fail(struct peer *peer, const struct error *error)
{
    if (peer->stage != PEER_SERVING)
        return;
    peer->failure = *error;
    if (!peer->handler || !peer->handler->logs_own_errors)
        log_line("process %ld of user %ld: %s", (long)peer->pid, (long)peer->uid, error->message);
    peer->stage = PEER_DRAINING;
    peer->waiting_since_ms = uv_now(&peer->server->loop);
    peer_end_request(peer);
    peer_send(peer, message_from_error(error));
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    static char discarded[1 << 16];
    (void)suggested;
    struct peer *peer = handle->data;
    *buffer = uv_buf_init(discarded, sizeof discarded);
    if (peer->stage == PEER_SERVING)
        buffer->base = frame_decoder_space(&peer->decoder, &buffer->len);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    struct peer *peer = stream->data;
    if (size < 0) {
        peer_close(peer);
    } else if (peer->stage == PEER_SERVING) {
        frame_decoder_fill(&peer->decoder, (size_t)size);
        peer->waiting_since_ms = uv_now(stream->loop);
        peer_pump(peer);
    }
}

static bool wants_frames(const struct peer *peer)
{
    if (peer->off_loop || peer_congested(peer))
        return false;
    return peer->handler ? peer->hungry : !peer->unreleased;
}

/* False when there is nothing more to do for now. */
static bool step(struct peer *peer, struct error *error)
{
    const struct handler *handler = peer->handler;
    if (handler && !peer->finished && handler->advance && !handler->advance(peer, error))
        return false;
    if (peer->finished)
        peer_end_request(peer);
    if (peer->stage != PEER_SERVING || !wants_frames(peer))
        return false;
    struct frame frame;
    enum frame_status status = frame_decoder_next(&peer->decoder, &frame, error);
    if (status == FRAME_OTHER_VERSION)
        error_set(error, ERROR_INPUT, "the client speaks protocol version %u, and this daemon %u",
                  peer->decoder.peer_version, PROTOCOL_VERSION);
    return status == FRAME_READY && peer_dispatch(peer, &frame, error);
}

void peer_pump(struct peer *peer)
{
    struct error error = {ERROR_NONE, ""};
    while (peer->stage == PEER_SERVING && !peer->off_loop && step(peer, &error))
        continue;
    if (error.kind != ERROR_NONE)
        fail(peer, &error);
    bool wanted = peer->stage == PEER_DRAINING || wants_frames(peer);
    if (peer->stage >= PEER_CLOSING || wanted == peer->reading)
        return;
    peer->reading = wanted;
    if (wanted ? uv_read_start(stream_of(peer), on_allocate, on_read)
               : uv_read_stop(stream_of(peer)))
        peer_close(peer);
}

void peer_wake(void *peer)
{
    struct peer *woken = peer;
    woken->woken = true;
    uv_async_send(&woken->server->wake);
}

static void do_work(uv_work_t *work)
{
    struct peer *peer = work->data;
    if (peer->handler->work(peer, &peer->work_error))
        peer->work_error.kind = ERROR_NONE;
}

static void end_work(uv_work_t *work, int status)
{
    (void)status;
    struct peer *peer = work->data;
    peer->off_loop = false;
    if (peer->stage == PEER_CLOSED) {
        destroy(peer);
        return;
    }
    if (peer->work_error.kind != ERROR_NONE)
        fail(peer, &peer->work_error);
    peer_pump(peer);
}

void peer_work_off_loop(struct peer *peer)
{
    peer->off_loop = true;
    peer->work.data = peer;
    uv_queue_work(&peer->server->loop, &peer->work, do_work, end_work);
}

static bool must_leave(const struct peer *peer, uint64_t now)
{
    if (!peer->server->stopping || peer->awaits_stop)
        return false;
    bool fresh = peer->request_count == 0 && now < peer->waiting_since_ms + FIRST_REQUEST_MS;
    return now >= peer->server->deadline_ms || !(peer->handler || peer->unreleased || fresh);
}

static void time_out(struct peer *peer)
{
    struct error reason;
    error_set(&reason, ERROR_LIMIT, "the client kept the daemon waiting past client-timeout (%g s)",
              (double)peer->server->settings.client_timeout_ms / 1000);
    if (peer->handler || peer->unreleased)
        counter_add(peer->server->cache.counters, COUNT_TIMED_OUT, 1);
    dismiss(peer, &reason);
}

/* It shows the client that we live, and its failure shows us a client that we are not reading. */
static void send_heartbeat(struct peer *peer)
{
    struct job_progress progress = {0};
    if (peer->job)
        job_poll(peer->job, &progress);
    peer_send(peer, fields_write(message_create("progress"), progress_fields, &progress, NULL));
}

static uint64_t bytes_written(struct peer *peer)
{
    return peer->queued - uv_stream_get_write_queue_size(stream_of(peer));
}

void peer_tick(struct peer *peer)
{
    uint64_t now = uv_now(&peer->server->loop);
    if (peer->stage != PEER_SERVING) {
        if (now >= peer->waiting_since_ms + DRAIN_MS || peer->server->stopping)
            peer_close(peer);
        return;
    }
    bool clients_turn = !peer->off_loop && (!peer->handler || peer->hungry || peer_congested(peer));
    if (!clients_turn || bytes_written(peer) != peer->written)
        peer->waiting_since_ms = now;
    if (must_leave(peer, now))
        dismiss(peer, &(struct error){ERROR_SYSTEM, "the daemon was told to stop"});
    else if (now >= peer->waiting_since_ms + peer->server->settings.client_timeout_ms)
        time_out(peer);
    else if (peer->handler && !peer->unreleased)
        send_heartbeat(peer);
    peer->written = bytes_written(peer);
}

static bool identify(struct peer *peer)
{
    uv_os_fd_t fd;
    struct ucred client;
    if (uv_fileno((uv_handle_t *)&peer->pipe, &fd) != 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &client, &(socklen_t){sizeof client}) != 0)
        return false;
    peer->uid = client.uid;
    peer->pid = client.pid;
    return true;
}

static void refuse(struct peer *peer)
{
    struct server *server = peer->server;
    bool by_setting = server->settings.max_connections <= server->descriptor_room;
    struct error reason;
    error_set(&reason, ERROR_LIMIT, "the daemon has reached %s (%" PRIu64 " clients)",
              by_setting ? "max-connections" : "its limit on open files",
              by_setting ? server->settings.max_connections : server->descriptor_room);
    counter_add(server->cache.counters, COUNT_REFUSED, 1);
    peer_send(peer, message_from_error(&reason));
    peer_close(peer);
}

void peer_accept(struct server *server, uv_stream_t *listener)
{
    struct peer *peer = calloc(1, sizeof *peer);
    if (!peer) {
        server_stop(server, "out of memory"); /* libuv listens no more until we accept */
        return;
    }
    peer->server = server;
    peer->pipe.data = peer;
    peer->decoder.limit = server->settings.max_frame_size;
    peer->waiting_since_ms = uv_now(&server->loop);
    TAILQ_INSERT_TAIL(&server->peers, peer, link);
    server->peer_count++;
    uv_pipe_init(&server->loop, &peer->pipe, false);
    if (uv_accept(listener, stream_of(peer)) != 0 || !identify(peer))
        peer_close(peer);
    else if (server->peer_count > server->settings.max_connections ||
             server->peer_count > server->descriptor_room)
        refuse(peer);
    else
        peer_pump(peer);
}
