/*
 * One job, run in this process or by the daemon, behind the same blocking calls. xschedctl and the
 * library both go through it, so it never prints or exits. After a failure, only close it.
 */
#ifndef XSCHED_CLIENT_CHANNEL_CHANNEL_H
#define XSCHED_CLIENT_CHANNEL_CHANNEL_H

#include "client/channel/request.h"

/* Give it an engine or a connection, which it borrows; the rest may be left zero. */
struct channel {
    struct engine *engine;
    struct connection *connection;

    /* For an engine, what struct connection_options has for a connection. */
    const int *cancel_fd;
    void (*progress)(void *context, const struct job_progress *progress);
    void *context;

    struct job *job;
    int wake_fd;
};

bool channel_start(struct channel *channel, const struct request *request, struct error *error);

/* Takes over the malloc'ed bytes. */
bool channel_feed(struct channel *channel, void *bytes, size_t size, struct error *error);
bool channel_feed_phase(struct channel *channel, uint32_t id, struct phase *phase,
                        struct error *error); /* borrows the phase */

/* Waits until `fd` is readable, but not for a job that has failed meanwhile. */
bool channel_await_input(struct channel *channel, int fd, struct error *error);

/* Ends the input and waits. */
struct job_outcome *channel_finish(struct channel *channel, struct error *error);

/* Cancels a job in this process. One in the daemon ends when its connection is closed. */
void channel_close(struct channel *channel);

#endif
