/* The `submit` request: feeds a job while it is hungry, sends its outcome, and counts it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/job/policy.h"
#include "daemon/base/log.h"
#include "daemon/farm/farm.h"
#include "daemon/requests/reply.h"
#include "daemon/statistics/labels.h"
#include "proto/job_messages.h"

enum input_stage {
    INPUT_NONE,
    INPUT_OFFERED,
    INPUT_ASKED_FOR,
    INPUT_BYTES,
    INPUT_PHASES,
    INPUT_ENDED
};

struct submit_request {
    uint64_t number, started_ns;
    char name[256];
    json_t *labels;
    bool looks_up; /* in the cache, so that its phases are hits or misses */
    enum input_stage input;
    uint32_t phase_id;             /* of the phase that is arriving */
    size_t phase_size, phase_left; /* its bytes, and those still to come */
    uint64_t phase_bytes;          /* announced so far */
    struct reply reply;
};

static bool start_job(struct peer *peer, json_t *given, struct error *error)
{
    struct server *server = peer->server;
    struct submit_request *submit = peer->state;
    struct job_options options;
    struct job_cache cache = cache_for_jobs(&server->cache);
    struct job_setup setup = {.options = &options,
                              .limits = &server->settings.limits,
                              .cache = &cache,
                              .wake = peer_wake,
                              .context = peer,
                              .user = peer_user(peer)};
    if (options_from_json(given, &options, error))
        peer->job = job_start(server->engine, &setup, error);
    submit->looks_up = job_policy_of(&options).uses_cache;
    free((void *)options.phase_ids);
    return peer->job != NULL;
}

static bool start(struct peer *peer, json_t *request, struct error *error)
{
    struct submit_request *submit = peer->state;
    submit->number = ++peer->server->job_count;
    submit->started_ns = clock_ns();
    const char *name = "";
    json_t *options = NULL, *labels = NULL;
    if (!message_unpack(request, error, "{s?s s?o s?o}", "name", &name, "options", &options,
                        "labels", &labels))
        return false;
    snprintf(submit->name, sizeof submit->name, "%s", name);
    if (!labels_check(labels, error))
        return false;
    submit->labels = json_incref(labels);
    return start_job(peer, options, error);
}

static bool change_input(struct submit_request *submit, enum input_stage input, struct error *error)
{
    if (submit->input != input && submit->input != INPUT_NONE && submit->input != INPUT_ASKED_FOR)
        return error_set(error, ERROR_INPUT, "a job takes a snapshot's bytes or phases, not both");
    submit->input = input;
    return true;
}

static bool refuse_size(struct error *error)
{
    return error_set(error, ERROR_INPUT, "the data is not of the size that was announced");
}

/* A phase goes to the job frame by frame, as a snapshot does, so that the budget can hold it up. */
static bool take_data(struct peer *peer, const struct frame *frame, struct error *error)
{
    struct submit_request *submit = peer->state;
    if (frame->size == 0) /* the client is alive, and waits for its own input */
        return true;
    if (!submit->phase_left && !change_input(submit, INPUT_BYTES, error))
        return false;
    if (submit->phase_left && frame->size > submit->phase_left)
        return refuse_size(error);
    void *bytes = malloc(frame->size);
    if (!bytes)
        return error_no_memory(error);
    memcpy(bytes, frame->payload, frame->size);
    if (submit->phase_left) {
        submit->phase_left -= frame->size;
        job_feed_stored(peer->job, submit->phase_id, submit->phase_size, bytes, frame->size);
    } else {
        job_feed(peer->job, bytes, frame->size);
    }
    return true;
}

static bool expect_phase(struct peer *peer, json_t *message, struct error *error)
{
    struct submit_request *submit = peer->state;
    json_int_t id, size;
    if (!message_unpack(message, error, "{sI sI}", "id", &id, "size", &size) ||
        !change_input(submit, INPUT_PHASES, error))
        return false;
    if (id < 0 || id > UINT32_MAX || size <= 0)
        return error_set(error, ERROR_INPUT, "a phase's id or size is out of range");
    uint64_t limit = peer->server->settings.limits.bytes;
    submit->phase_id = (uint32_t)id;
    submit->phase_bytes += (uint64_t)size;
    if (submit->phase_bytes > limit)
        return error_set(error, ERROR_LIMIT, "the phases are over max-snapshot-bytes (%" PRIu64 ")",
                         limit);
    submit->phase_size = submit->phase_left = (size_t)size;
    return true;
}

static bool take_message(struct peer *peer, json_t *message, struct error *error)
{
    struct submit_request *submit = peer->state;
    struct hash file;
    if (submit->phase_left)
        return refuse_size(error);
    if (message_is(message, "phase"))
        return expect_phase(peer, message, error);
    if (message_is(message, "end")) {
        submit->input = INPUT_ENDED;
        job_end_input(peer->job);
    } else if (message_is(message, "offer") && submit->input == INPUT_NONE &&
               message_to_hash(json_object_get(message, "hash"), &file)) {
        submit->input = INPUT_OFFERED;
        job_offer_file(peer->job, file);
    } else {
        return error_set(error, ERROR_INPUT, "a \"%s\" message that does not fit in this job",
                         message_type(message));
    }
    return true;
}

/* Misses are counted as they happen, by the cache, which knows their reasons. */
static uint64_t count_hits(struct counters *counters, const struct job_outcome *outcome)
{
    uint64_t hits = 0;
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++) {
        const struct phase_figures *phase = &outcome->phases[i].figures;
        uint64_t spent = phase->codegen_median_ns + phase->validation_median_ns;
        if (phase->reuse == REUSE_NONE)
            continue;
        hits++;
        counter_add(counters, COUNT_PLAN_HITS, phase->reuse == REUSE_PLAN);
        counter_add(counters, COUNT_REMOTE_HITS,
                    phase->reuse == REUSE_PLAN && phase->origin == ORIGIN_REMOTE);
        if (phase->solution.cost_ns > spent)
            counter_add(counters, COUNT_SAVED_US, (phase->solution.cost_ns - spent) / 1000);
    }
    counter_add(counters, COUNT_HITS, hits);
    return hits;
}

static void log_job(const struct peer *peer, const char *verdict, const struct label_tally *tally)
{
    const struct submit_request *submit = peer->state;
    const struct job_outcome *outcome = submit->reply.outcome;
    json_t *about = json_pack("{so sO*}", "name", message_text(submit->name), "labels",
                              json_object_size(submit->labels) ? submit->labels : NULL);
    char *text = json_dumps(about, JSON_COMPACT);
    log_line(
        "job=%" PRIu64 " result=%s user=%ld process=%ld phases=%u hits=%" PRIu64 " ms=%.3f %s%s%s",
        submit->number, verdict, (long)peer->uid, (long)peer->pid,
        outcome ? outcome->figures.phase_count : 0, tally->hits, (double)tally->total_us / 1000,
        text ? text : "", *peer->failure.message ? " " : "", peer->failure.message);
    free(text);
    json_decref(about);
}

static void account(struct peer *peer, enum counter ending, const char *verdict)
{
    struct server *server = peer->server;
    struct submit_request *submit = peer->state;
    struct counters *counters = server->cache.counters;
    const struct job_outcome *outcome = submit->reply.outcome;
    struct label_tally tally = {.jobs = 1, .passed = outcome != NULL};
    tally.total_us = tally.longest_us = (clock_ns() - submit->started_ns) / 1000;
    if (outcome && submit->looks_up) {
        tally.hits = count_hits(counters, outcome);
        tally.look_ups = outcome->figures.phase_count;
    }
    const struct label_limits *limits = &server->settings.labels;
    counter_add(counters, ending, 1);
    counter_add(counters, COUNT_LABELS_DROPPED,
                labels_count(server->statistics.labels, submit->labels, &tally, limits));
    if (server->cache.farm)
        farm_count_job(server->cache.farm, submit->labels, &tally, limits);
    log_job(peer, verdict, &tally);
}

static void add_notice(const struct peer *peer, struct job_outcome *outcome)
{
    const struct submit_request *submit = peer->state;
    struct error notice;
    if (submit->looks_up && farm_notice(peer->server->cache.farm, submit->started_ns, &notice))
        snprintf(outcome->notice, sizeof outcome->notice, "%s", notice.message);
}

static bool follow_job(struct peer *peer, struct error *error)
{
    struct submit_request *submit = peer->state;
    enum job_state state = job_poll(peer->job, NULL);
    peer->hungry = state == JOB_HUNGRY && submit->input != INPUT_ENDED;
    if (state == JOB_FAILED) {
        *error = *job_error(peer->job);
        return false;
    }
    if (state == JOB_DONE) {
        submit->reply.outcome = job_take_outcome(peer->job);
        add_notice(peer, submit->reply.outcome);
        account(peer, COUNT_JOBS_PASSED, "passed");
    } else if (state == JOB_HUNGRY && submit->input == INPUT_OFFERED) {
        submit->input = INPUT_ASKED_FOR;
        peer_send(peer, message_create("send"));
    }
    return true;
}

static bool advance(struct peer *peer, struct error *error)
{
    struct submit_request *submit = peer->state;
    if (!submit->reply.outcome && !follow_job(peer, error))
        return false;
    if (submit->reply.outcome)
        reply_advance(&submit->reply, peer);
    return true;
}

/* The job outlives its reply, so that the tables being sent count against the memory budget. */
static void release(struct peer *peer)
{
    struct submit_request *submit = peer->state;
    if (!submit->reply.outcome && peer->failure.kind == ERROR_NONE)
        account(peer, COUNT_JOBS_CANCELLED, "cancelled");
    else if (!submit->reply.outcome)
        account(peer, COUNT_JOBS_FAILED, "failed");
    job_outcome_free(submit->reply.outcome);
    job_release(peer->job);
    peer->job = NULL;
    json_decref(submit->labels);
}

json_t *submit_describe(struct peer *peer)
{
    const struct submit_request *submit = peer->state;
    struct job_progress progress;
    job_poll(peer->job, &progress);
    json_t *line = json_pack("{sI so sI sI sI sb}", "job", (json_int_t)submit->number, "name",
                             message_text(submit->name), "user", (json_int_t)peer->uid, "pid",
                             (json_int_t)peer->pid, "elapsedMs",
                             (json_int_t)((clock_ns() - submit->started_ns) / NS_PER_MS),
                             "replying", submit->reply.outcome != NULL);
    return fields_write(line, progress_fields, &progress, NULL);
}

const struct handler submit_handler = {
    .type = "submit",
    .state_size = sizeof(struct submit_request),
    .logs_own_errors = true,
    .start = start,
    .take_message = take_message,
    .take_data = take_data,
    .advance = advance,
    .release = release,
};
