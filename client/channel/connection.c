#include "client/channel/connection_state.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/job_messages.h"

static bool lose(struct connection *connection, const char *cause, struct error *error)
{
    connection->lost = true;
    return error_set(error, ERROR_SYSTEM, "lost the daemon at %s: %s", connection->socket, cause);
}

/* Returns the events that came, or 0 on failure. */
static int await(struct connection *connection, short events, struct error *error)
{
    struct pollfd fds[] = {{connection->fd, events, 0}, {connection->cancel_fd, POLLIN, 0}};
    int ready = (int)TEMP_FAILURE_RETRY(poll(fds, 2, connection->timeout_ms));
    if (ready < 0)
        return error_set(error, ERROR_SYSTEM, "poll: %m");
    if (fds[1].revents)
        return error_cancelled(error);
    if (ready)
        return fds[0].revents;
    char cause[64];
    snprintf(cause, sizeof cause, "it has not answered for %g s",
             round(connection->timeout_ms / 100.0) / 10);
    return lose(connection, cause, error);
}

static bool read_some(struct connection *connection, struct error *error)
{
    size_t room;
    void *space = frame_decoder_space(&connection->decoder, &room);
    if (!space)
        return error_no_memory(error);
    ssize_t size = recv(connection->fd, space, room, MSG_DONTWAIT);
    if (size > 0)
        frame_decoder_fill(&connection->decoder, (size_t)size);
    else if (size == 0 || (errno != EAGAIN && errno != EINTR))
        return lose(connection, "it closed the connection", error);
    return true;
}

/* FRAME_READY, FRAME_INCOMPLETE or, with an error, FRAME_INVALID. */
static enum frame_status decode(struct connection *connection, struct frame *frame,
                                struct error *error)
{
    enum frame_status status = frame_decoder_next(&connection->decoder, frame, error);
    if (status == FRAME_READY || status == FRAME_INCOMPLETE)
        return status;
    if (status == FRAME_OTHER_VERSION)
        error_set(error, ERROR_SYSTEM, "the daemon speaks protocol version %u, and this client %u",
                  connection->decoder.peer_version, PROTOCOL_VERSION);
    error_prefix(error, "%s", connection->socket);
    connection->at_fault = true;
    return FRAME_INVALID;
}

static bool next_frame(struct connection *connection, struct frame *frame, struct error *error)
{
    enum frame_status status;
    while ((status = decode(connection, frame, error)) == FRAME_INCOMPLETE)
        if (!await(connection, POLLIN, error) || !read_some(connection, error))
            return false;
    return status == FRAME_READY;
}

static bool out_of_turn(struct error *error)
{
    return error_set(error, ERROR_SYSTEM, "the daemon's reply is not one that was expected");
}

/* Deals with `progress` and `error`. Any other message is left in `*reply`. */
static bool take_message(struct connection *connection, const struct frame *frame, json_t **reply,
                         struct error *error)
{
    *reply = NULL;
    if (frame->kind != FRAME_MESSAGE)
        return out_of_turn(error);
    json_t *message = message_parse(frame, error);
    bool failed = !message || message_is(message, "error");
    struct job_progress progress;
    if (message && failed) {
        message_to_error(message, error);
        connection->lost = json_is_true(json_object_get(message, "closing"));
        connection->at_fault |= error->kind == ERROR_MEMORY || error->kind == ERROR_SYSTEM;
    } else if (!message_is(message, "progress")) {
        *reply = json_incref(message);
    } else if (connection->options.progress && progress_from_message(message, &progress, error)) {
        connection->options.progress(connection->options.context, &progress);
    }
    json_decref(message);
    return !failed;
}

/* While we send, the daemon may only report progress or refuse. */
static bool check_replies(struct connection *connection, struct error *error)
{
    if (!read_some(connection, error))
        return false;
    struct frame frame;
    enum frame_status status;
    while ((status = decode(connection, &frame, error)) == FRAME_READY) {
        json_t *reply;
        if (!take_message(connection, &frame, &reply, error))
            return false;
        if (reply) {
            json_decref(reply);
            return out_of_turn(error);
        }
    }
    return status == FRAME_INCOMPLETE;
}

static bool send_all(struct connection *connection, const uint8_t *bytes, size_t size,
                     struct error *error)
{
    while (size) {
        int events = await(connection, POLLIN | POLLOUT, error);
        if (!events || ((events & ~POLLOUT) && !check_replies(connection, error)))
            return false;
        ssize_t sent = send(connection->fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent >= 0) {
            bytes += sent;
            size -= (size_t)sent;
        } else if (errno != EAGAIN && errno != EINTR) { /* its last words may say why */
            return check_replies(connection, error) &&
                   lose(connection, "it closed the connection", error);
        }
    }
    return true;
}

bool connection_send(struct connection *connection, json_t *message, struct error *error)
{
    size_t size;
    uint8_t *frame = message_frame(message, &size);
    bool sent = frame ? send_all(connection, frame, size, error) : error_no_memory(error);
    free(frame);
    return sent;
}

bool connection_keep_alive(struct connection *connection, struct error *error)
{
    struct pollfd output = {connection->fd, POLLOUT, 0};
    uint8_t header[FRAME_HEADER_SIZE];
    frame_header(header, FRAME_DATA, 0);
    if (poll(&output, 1, 0) == 0) /* it has yet to read what it has */
        return check_replies(connection, error);
    return send_all(connection, header, sizeof header, error);
}

bool connection_send_data(struct connection *connection, const void *bytes, size_t size,
                          struct error *error)
{
    for (size_t at = 0; at < size; at += FRAME_DATA_SIZE) {
        size_t part = size - at < FRAME_DATA_SIZE ? size - at : FRAME_DATA_SIZE;
        uint8_t header[FRAME_HEADER_SIZE];
        frame_header(header, FRAME_DATA, part);
        if (!send_all(connection, header, sizeof header, error) ||
            !send_all(connection, (const uint8_t *)bytes + at, part, error))
            return false;
    }
    return true;
}

json_t *connection_receive(struct connection *connection, struct error *error)
{
    json_t *reply = NULL;
    struct frame frame;
    while (!reply)
        if (!next_frame(connection, &frame, error) ||
            !take_message(connection, &frame, &reply, error))
            return NULL;
    return reply;
}

json_t *connection_expect(struct connection *connection, const char *type, struct error *error)
{
    json_t *reply = connection_receive(connection, error);
    if (!reply || message_is(reply, type))
        return reply;
    json_decref(reply);
    out_of_turn(error);
    return NULL;
}

static bool receive_into(struct connection *connection, uint8_t *bytes, size_t size,
                         struct error *error)
{
    struct frame frame = {0};
    for (size_t at = 0; at < size; at += frame.size) {
        if (!next_frame(connection, &frame, error))
            return false;
        if (frame.kind != FRAME_DATA || frame.size > size - at)
            return out_of_turn(error);
        memcpy(bytes + at, frame.payload, frame.size);
    }
    return true;
}

void *connection_receive_data(struct connection *connection, size_t size, struct error *error)
{
    uint8_t *bytes = malloc(size ? size : 1);
    if (bytes ? receive_into(connection, bytes, size, error) : error_no_memory(error))
        return bytes;
    free(bytes);
    return NULL;
}

void connection_reset(struct connection *connection)
{
    if (connection->fd >= 0)
        close(connection->fd);
    connection->fd = -1;
    connection->lost = connection->at_fault = false;
    connection->daemon = (struct daemon_facts){0};
    frame_decoder_free(&connection->decoder);
}

void connection_close(struct connection *connection)
{
    if (connection)
        connection_reset(connection);
    free(connection);
}

bool connection_lost(const struct connection *connection)
{
    return connection->lost;
}

bool connection_at_fault(const struct connection *connection)
{
    return connection->lost || connection->at_fault;
}

const char *connection_notice(const struct connection *connection)
{
    const struct daemon_facts *daemon = &connection->daemon;
    if (*daemon->mismatch.message)
        return daemon->mismatch.message;
    return *daemon->cache_trouble.message ? daemon->cache_trouble.message : daemon->warning.message;
}

void connection_watch(struct connection *connection, const struct connection_options *options)
{
    connection->cancel_fd = options->cancel_fd ? *options->cancel_fd : -1;
    connection->options.progress = options->progress;
    connection->options.context = options->context;
}

bool connection_reusable(const struct connection *connection)
{
    struct pollfd fd = {connection->fd, POLLIN, 0};
    return poll(&fd, 1, 0) == 0;
}

const char *connection_socket(const struct connection *connection)
{
    return connection->socket;
}

const struct daemon_facts *connection_daemon(const struct connection *connection)
{
    return &connection->daemon;
}
