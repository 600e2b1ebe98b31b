/*
 * A thread of their own reads the entry, adds every job that is waiting, and writes it back, under
 * a lease. Where no lease is to be had, two daemons that count at one moment may lose a job.
 */
#include "daemon/farm/tallies.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/base/clock.h"
#include "common/base/random.h"

enum { MAX_WAITING_JOBS = 65536, RETRY_MS = 40, PATIENCE_MS = 5000 };

static const char entry[] = "tallies:1", lease_name[] = "lease:tallies";

struct counted_job {
    STAILQ_ENTRY(counted_job) link;
    json_t *labels;
    struct label_tally tally;
    struct label_limits limits;
};

STAILQ_HEAD(counted_jobs, counted_job);

struct tallies {
    struct remote *remote;
    struct leases *leases;
    const struct remote_settings *settings;
    struct counters *counters;
    pthread_t thread;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    struct counted_jobs waiting;
    size_t unsent; /* those waiting, and those on their way */
    bool ending;
};

/* An entry that is missing or damaged counts as empty. */
static json_t *fetch_all(struct tallies *tallies, struct error *error)
{
    struct remote_answer answer =
        remote_ask(tallies->remote, (struct remote_request){VERB_GET, entry, .size = 0});
    if (answer.outcome >= REMOTE_REFUSED) {
        remote_failure(tallies->remote, &answer, error);
        return NULL;
    }
    json_t *all = json_loadb(answer.data, answer.size, 0, NULL);
    free(answer.data);
    if (json_is_object(all))
        return all;
    json_decref(all);
    return json_object();
}

static struct lease *await_lease(struct tallies *tallies)
{
    uint64_t seed = clock_ns(), end_ns = clock_ns() + PATIENCE_MS * NS_PER_MS;
    for (;;) {
        struct remote_answer seen = remote_ask(tallies->remote, lease_look(lease_name));
        enum lease_state state = lease_judge(tallies->leases, lease_name, &seen);
        struct lease *lease = lease_take(tallies->leases, lease_name, &state);
        if (state != LEASE_HELD || clock_ns() > end_ns)
            return lease;
        struct timespec pause = clock_timespec((1 + random_below(&seed, RETRY_MS)) * NS_PER_MS);
        nanosleep(&pause, NULL);
    }
}

static bool add_jobs(struct tallies *tallies, const struct counted_jobs *jobs)
{
    struct error ignored;
    json_t *all = fetch_all(tallies, &ignored);
    if (!all)
        return false;
    for (struct counted_job *job = STAILQ_FIRST(jobs); job; job = STAILQ_NEXT(job, link))
        labels_count(all, job->labels, &job->tally, &job->limits);
    char *text = json_dumps(all, JSON_COMPACT);
    json_decref(all);
    if (!text)
        return false;
    struct remote_request put = {
        VERB_PUT, entry, text, strlen(text), tallies->settings->expiry_ms, .background = true};
    bool stored = remote_ask(tallies->remote, put).outcome == REMOTE_DONE;
    free(text);
    return stored;
}

static void send_waiting(struct tallies *tallies)
{
    struct lease *lease = await_lease(tallies);
    struct counted_jobs jobs = STAILQ_HEAD_INITIALIZER(jobs);
    pthread_mutex_lock(&tallies->lock);
    STAILQ_CONCAT(&jobs, &tallies->waiting);
    size_t count = tallies->unsent;
    pthread_mutex_unlock(&tallies->lock);

    if (!add_jobs(tallies, &jobs))
        counter_add(tallies->counters, COUNT_REMOTE_DROPPED, count);
    lease_end(lease);
    for (struct counted_job *job = STAILQ_FIRST(&jobs), *next; job; job = next) {
        next = STAILQ_NEXT(job, link);
        json_decref(job->labels);
        free(job);
    }
    pthread_mutex_lock(&tallies->lock);
    tallies->unsent -= count;
    pthread_cond_broadcast(&tallies->changed);
    pthread_mutex_unlock(&tallies->lock);
}

static void *run(void *argument)
{
    struct tallies *tallies = argument;
    for (;;) {
        pthread_mutex_lock(&tallies->lock);
        while (!tallies->unsent && !tallies->ending)
            pthread_cond_wait(&tallies->changed, &tallies->lock);
        bool work = tallies->unsent != 0;
        pthread_mutex_unlock(&tallies->lock);
        if (!work)
            return NULL;
        send_waiting(tallies);
    }
}

void tallies_add(struct tallies *tallies, json_t *labels, const struct label_tally *job,
                 const struct label_limits *limits)
{
    struct counted_job *counted = malloc(sizeof *counted);
    json_t *copy = json_deep_copy(labels);
    pthread_mutex_lock(&tallies->lock);
    bool room = counted && copy && tallies->unsent < MAX_WAITING_JOBS;
    if (room) {
        *counted = (struct counted_job){.labels = copy, .tally = *job, .limits = *limits};
        STAILQ_INSERT_TAIL(&tallies->waiting, counted, link);
        tallies->unsent++;
        pthread_cond_broadcast(&tallies->changed);
    }
    pthread_mutex_unlock(&tallies->lock);
    if (room)
        return;
    counter_add(tallies->counters, COUNT_REMOTE_DROPPED, 1);
    json_decref(copy);
    free(counted);
}

/* Whatever is malformed or impossible is left out. */
static void add_value(json_t *sums, const char *key, const char *value, const json_t *stored)
{
    static const struct label_limits unlimited = {UINT32_MAX, UINT32_MAX};
    struct label_tally tally = label_tally_from_json(stored);
    json_t *label = json_pack("{ss}", key, value);
    if (tally.jobs)
        labels_count(sums, label, &tally, &unlimited);
    json_decref(label);
}

/* Release 0.1.0 kept a Redis hash for each key, from a value to its tally in JSON. */
static void add_first_format(struct tallies *tallies, json_t *sums, const char *key)
{
    struct entry_name name;
    snprintf(name.text, sizeof name.text, "labels:%s", key);
    struct remote_answer hash = remote_ask(
        tallies->remote, (struct remote_request){VERB_GET_HASH, name.text, .optional = true});
    for (size_t at = 0; at < hash.size;) {
        const char *value = hash.data + at;
        at += strlen(value) + 1;
        json_t *stored = json_loads(hash.data + at, 0, NULL);
        at += strlen(hash.data + at) + 1;
        add_value(sums, key, value, stored);
        json_decref(stored);
    }
    free(hash.data);
}

json_t *tallies_read(struct tallies *tallies, const char *key, struct error *error)
{
    json_t *all = fetch_all(tallies, error);
    if (!all)
        return NULL;
    json_t *sums = json_pack("{s{}}", key), *stored = json_object_get(all, key);
    add_first_format(tallies, sums, key);
    for (void *i = json_object_iter(stored); i; i = json_object_iter_next(stored, i))
        add_value(sums, key, json_object_iter_key(i), json_object_iter_value(i));
    json_t *values = json_incref(json_object_get(sums, key));
    json_decref(sums);
    json_decref(all);
    if (!values)
        error_no_memory(error);
    return values;
}

struct tallies *tallies_start(struct remote *remote, struct leases *leases,
                              const struct remote_settings *settings, struct counters *counters,
                              struct error *error)
{
    struct tallies *tallies = malloc(sizeof *tallies);
    if (!tallies) {
        error_no_memory(error);
        return NULL;
    }
    *tallies = (struct tallies){remote,
                                leases,
                                settings,
                                counters,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
    STAILQ_INIT(&tallies->waiting);
    errno = pthread_create(&tallies->thread, NULL, run, tallies);
    if (!errno)
        return tallies;
    error_set(error, ERROR_SYSTEM, "cannot start a thread: %m");
    free(tallies);
    return NULL;
}

void tallies_drain(struct tallies *tallies, uint64_t until_ns)
{
    struct timespec end = clock_timespec(until_ns);
    pthread_mutex_lock(&tallies->lock);
    while (tallies->unsent &&
           pthread_cond_clockwait(&tallies->changed, &tallies->lock, CLOCK_MONOTONIC, &end) == 0)
        continue;
    pthread_mutex_unlock(&tallies->lock);
}

void tallies_free(struct tallies *tallies)
{
    if (!tallies)
        return;
    pthread_mutex_lock(&tallies->lock);
    tallies->ending = true;
    pthread_cond_broadcast(&tallies->changed);
    pthread_mutex_unlock(&tallies->lock);
    pthread_join(tallies->thread, NULL);
    free(tallies);
}
