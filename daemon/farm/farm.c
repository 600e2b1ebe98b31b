/* The farm's start and end, its clock, and what it says of itself. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "daemon/base/log.h"
#include "daemon/farm/farm_state.h"
#include "proto/message.h"

enum { TICK_MS = 100 }; /* or less, for a short lease */

static bool await_tick(struct farm *farm)
{
    uint64_t ms = (uint64_t)min_i64(TICK_MS, (int64_t)farm->settings->lease_ms / 5);
    struct timespec end = clock_timespec(clock_ns() + ms * NS_PER_MS);
    pthread_mutex_lock(&farm->lock);
    if (farm->running)
        pthread_cond_clockwait(&farm->changed, &farm->lock, CLOCK_MONOTONIC, &end);
    bool running = farm->running;
    pthread_mutex_unlock(&farm->lock);
    return running;
}

static void *keep_time(void *argument)
{
    struct farm *farm = argument;
    do {
        remote_maintain(farm->remote);
        leases_renew(farm->leases);
    } while (await_tick(farm));
    return NULL;
}

/* False if a thread that is stuck in the store may yet use the farm. */
static bool free_parts(struct farm *farm)
{
    tallies_free(farm->tallies);
    bool unused = remote_free(farm->remote);
    if (unused)
        leases_free(farm->leases);
    return unused;
}

static bool start_parts(struct farm *farm, struct error *error)
{
    farm->remote = remote_create(farm->settings, farm->counters, error);
    if (!farm->remote)
        return false;
    farm->leases = leases_create(farm->remote, farm->settings, error);
    if (!farm->leases)
        return false;
    farm->tallies =
        tallies_start(farm->remote, farm->leases, farm->settings, farm->counters, error);
    if (!farm->tallies)
        return false;
    errno = pthread_create(&farm->thread, NULL, keep_time, farm);
    return !errno || error_set(error, ERROR_SYSTEM, "cannot start a thread: %m");
}

struct farm *farm_start(const struct remote_settings *settings, struct counters *counters,
                        struct error *error)
{
    struct farm *farm = malloc(sizeof *farm);
    if (!farm) {
        error_no_memory(error);
        return NULL;
    }
    *farm = (struct farm){.settings = settings,
                          .counters = counters,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .running = true};
    if (start_parts(farm, error))
        return farm;
    free_parts(farm);
    free(farm); /* no request has been made */
    return NULL;
}

bool farm_drain(struct farm *farm, struct error *notice)
{
    if (!farm || !farm->running)
        return true;
    uint64_t lost = farm->uploads_lost;
    uint64_t until_ns = clock_ns() + farm->settings->stop_wait_ms * NS_PER_MS;
    tallies_drain(farm->tallies, until_ns);
    remote_drain(farm->remote, until_ns);

    pthread_mutex_lock(&farm->lock);
    farm->running = false;
    pthread_cond_signal(&farm->changed);
    pthread_mutex_unlock(&farm->lock);
    pthread_join(farm->thread, NULL);
    remote_shut(farm->remote);

    lost = farm->uploads_lost - lost;
    if (!lost)
        return true;
    struct remote_status status = remote_status(farm->remote);
    error_set(notice, ERROR_SYSTEM, "%" PRIu64 " %s not sent to the remote %s: %s", lost,
              lost == 1 ? "plan was" : "plans were", status.url,
              status.health.state > REMOTE_UP ? status.health.trouble.cause
                                              : "remote-stop-wait ran out");
    log_line("%s", notice->message);
    return false;
}

void farm_stop(struct farm *farm)
{
    struct error logged;
    farm_drain(farm, &logged);
    if (farm && free_parts(farm))
        free(farm);
}

json_t *farm_describe(struct farm *farm)
{
    static const char *const states[] = {"connecting", "up", "full", "down"};
    struct remote_status status = remote_status(farm->remote);
    struct remote_trouble trouble = {"", ""};
    if (status.health.state > REMOTE_UP)
        trouble = status.health.trouble;
    return json_pack("{so ss so ss sb sI}", "url", message_text(status.url), "state",
                     states[status.health.state], "cause", message_text(trouble.cause), "cure",
                     trouble.cure, "readOnly", (int)farm->settings->read_only, "queuedBytes",
                     (json_int_t)status.queued_bytes);
}

bool farm_notice(struct farm *farm, uint64_t since_ns, struct error *notice)
{
    if (!farm)
        return false;
    struct remote_status status = remote_status(farm->remote);
    const struct health *health = &status.health;
    bool over = health->state == REMOTE_UP;
    if (health->bad_state <= REMOTE_UP || (over && health->changed_ns < since_ns))
        return false;
    static const char *const states[2][2] = {{"refuses writes", "refused writes for a time"},
                                             {"is down", "was down for a time"}};
    error_set(notice, ERROR_SYSTEM, "the remote %s %s: %s; see `xschedctl doctor`", status.url,
              states[health->bad_state == REMOTE_DOWN][over], health->trouble.cause);
    return true;
}

void farm_count_job(struct farm *farm, json_t *labels, const struct label_tally *job,
                    const struct label_limits *limits)
{
    if (!farm->settings->read_only && json_object_size(labels))
        tallies_add(farm->tallies, labels, job, limits);
}
