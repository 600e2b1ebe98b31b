#include "client/channel/channel.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { TICK_MS = 100 };

static void wake(void *context)
{
    const struct channel *channel = context;
    eventfd_write(channel->wake_fd, 1);
}

bool channel_start(struct channel *channel, const struct request *request, struct error *error)
{
    if (channel->connection)
        return request_start(channel->connection, request, error);
    channel->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (channel->wake_fd < 0)
        return error_set(error, ERROR_SYSTEM, "eventfd: %m");
    struct job_setup setup = {.options = request->options, .wake = wake, .context = channel};
    channel->job = job_start(channel->engine, &setup, error);
    if (!channel->job)
        close(channel->wake_fd);
    return channel->job != NULL;
}

static enum job_state look(const struct channel *channel, struct error *error)
{
    struct job_progress progress;
    enum job_state state = job_poll(channel->job, &progress);
    if (state == JOB_FAILED)
        *error = *job_error(channel->job);
    else if (channel->progress)
        channel->progress(channel->context, &progress);
    return state;
}

static bool await_state(const struct channel *channel, enum job_state wanted, struct error *error)
{
    struct pollfd fds[] = {{channel->wake_fd, POLLIN, 0},
                           {channel->cancel_fd ? *channel->cancel_fd : -1, POLLIN, 0}};
    enum job_state state;
    while ((state = look(channel, error)) != wanted && state != JOB_FAILED) {
        if (poll(fds, 2, channel->progress ? TICK_MS : -1) < 0 && errno != EINTR)
            return error_set(error, ERROR_SYSTEM, "poll: %m");
        if (fds[1].revents)
            return error_cancelled(error);
        eventfd_t count;
        eventfd_read(channel->wake_fd, &count);
    }
    return state == wanted;
}

bool channel_feed(struct channel *channel, void *bytes, size_t size, struct error *error)
{
    if (!channel->connection) {
        job_feed(channel->job, bytes, size);
        return await_state(channel, JOB_HUNGRY, error);
    }
    bool sent = request_feed(channel->connection, bytes, size, error);
    free(bytes);
    return sent;
}

bool channel_feed_phase(struct channel *channel, uint32_t id, struct phase *phase,
                        struct error *error)
{
    if (channel->connection)
        return request_feed_phase(channel->connection, id, phase, error);
    job_feed_phase(channel->job, id, phase_retain(phase));
    return await_state(channel, JOB_HUNGRY, error);
}

bool channel_await_input(struct channel *channel, int fd, struct error *error)
{
    struct pollfd input = {fd, POLLIN, 0};
    bool going = true;
    while (going && TEMP_FAILURE_RETRY(poll(&input, 1, TICK_MS)) == 0) {
        if (channel->connection)
            going = connection_keep_alive(channel->connection, error);
        else
            going = look(channel, error) != JOB_FAILED;
    }
    return going;
}

struct job_outcome *channel_finish(struct channel *channel, struct error *error)
{
    if (channel->connection)
        return request_finish(channel->connection, error);
    job_end_input(channel->job);
    return await_state(channel, JOB_DONE, error) ? job_take_outcome(channel->job) : NULL;
}

void channel_close(struct channel *channel)
{
    if (!channel->job)
        return;
    job_release(channel->job);
    channel->job = NULL;
    close(channel->wake_fd);
}
