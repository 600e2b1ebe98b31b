#include "daemon/remote/lane.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/clock.h"

enum {
    MAX_THREADS = 8,
    SIGN_OF_LIFE_BYTES = 16 << 10, /* a store that trickles less in a time-out is as good as hung */
    CLOSE_MS = 200,
};

struct taken {
    struct remote_attempt attempt;
    struct remote_call *call;
    TAILQ_ENTRY(taken) link; /* until it is abandoned */
};

struct lane {
    struct lane_setup setup;
    int bell;
    pthread_t threads[MAX_THREADS];
    unsigned thread_count;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    struct call_queue waiting;
    TAILQ_HEAD(, taken) taken;
    uint64_t worth_ns; /* of the calls in both lists */
    uint64_t silent_at_ns, latency_ns;
    bool answering; /* it has finished a call since it was last idle */
    bool resolving; /* its last sign of life was to ask for a name's addresses */
    size_t moved;   /* since the last sign of life */
    bool closing;
};

void call_release(struct remote_call *call)
{
    if (atomic_fetch_sub(&call->references, 1) == 1)
        free(call);
}

static bool idle_locked(const struct lane *lane)
{
    return TAILQ_EMPTY(&lane->waiting) && TAILQ_EMPTY(&lane->taken);
}

static void expect_life_locked(struct lane *lane, uint64_t extra_ms)
{
    lane->silent_at_ns = clock_ns() + (lane->setup.silence_ms + extra_ms) * NS_PER_MS;
    lane->moved = 0;
}

void lane_add(struct lane *lane, struct remote_call *call)
{
    uint64_t patience_ms = lane->setup.settings->connect_timeout_ms + lane->setup.silence_ms;
    pthread_mutex_lock(&lane->lock);
    if (idle_locked(lane)) {
        expect_life_locked(lane, 0);
        lane->answering = false;
    }
    lane->worth_ns += call->request.worth_ns;
    call->deadline_ns = clock_ns() + patience_ms * NS_PER_MS + lane->worth_ns;
    TAILQ_INSERT_TAIL(&lane->waiting, call, link);
    pthread_cond_signal(&lane->changed);
    eventfd_write(lane->bell, 1);
    pthread_mutex_unlock(&lane->lock);
}

/* Without memory the call stays where it is, and in the end is overdue. */
struct remote_attempt *lane_take(struct lane *lane)
{
    pthread_mutex_lock(&lane->lock);
    struct remote_call *call = TAILQ_FIRST(&lane->waiting);
    struct taken *taken = call ? malloc(sizeof *taken) : NULL;
    if (taken) {
        *taken = (struct taken){{.request = &call->request, .sent_ns = clock_ns()}, .call = call};
        taken->attempt.answer.limit = request_limit(&call->request);
        call->references++;
        TAILQ_REMOVE(&lane->waiting, call, link);
        TAILQ_INSERT_TAIL(&lane->taken, taken, link);
    }
    pthread_mutex_unlock(&lane->lock);
    return (struct remote_attempt *)taken;
}

/* It follows a quick answer at once, and slow ones slowly: those may have been large, or queued. */
static void learn_latency_locked(struct lane *lane, uint64_t ns)
{
    if (!lane->latency_ns || ns < lane->latency_ns)
        lane->latency_ns = ns;
    else
        lane->latency_ns += (ns - lane->latency_ns) / 16;
}

void lane_finish(struct lane *lane, struct remote_attempt *attempt)
{
    struct taken *taken = (struct taken *)attempt;
    pthread_mutex_lock(&lane->lock);
    bool wanted = !attempt->abandoned;
    lane->resolving = false;
    if (wanted) {
        TAILQ_REMOVE(&lane->taken, taken, link);
        lane->worth_ns -= attempt->request->worth_ns;
        expect_life_locked(lane, 0);
        /* A failure among successes, such as one connection too many, earns a second try. */
        attempt->answer.passing |= lane->answering && attempt->answer.outcome == REMOTE_FAILED;
        lane->answering |= attempt->answer.outcome < REMOTE_REFUSED;
        if (attempt->answer.outcome == REMOTE_ABSENT)
            learn_latency_locked(lane, clock_ns() - attempt->sent_ns);
    }
    pthread_mutex_unlock(&lane->lock);
    if (wanted)
        lane->setup.answered(lane->setup.owner, taken->call, &attempt->answer);
    else
        free(attempt->answer.data);
    call_release(taken->call);
    free(taken);
}

void lane_abandon(struct lane *lane, const struct remote_answer *failure)
{
    assert(!failure->data);
    struct call_queue calls = TAILQ_HEAD_INITIALIZER(calls);
    pthread_mutex_lock(&lane->lock);
    for (struct taken *taken = TAILQ_FIRST(&lane->taken); taken; taken = TAILQ_NEXT(taken, link)) {
        taken->attempt.abandoned = true;
        TAILQ_INSERT_TAIL(&calls, taken->call, link);
    }
    TAILQ_INIT(&lane->taken);
    TAILQ_CONCAT(&calls, &lane->waiting, link);
    lane->worth_ns = 0;
    eventfd_write(lane->bell, 1);
    pthread_mutex_unlock(&lane->lock);
    for (struct remote_call *call = TAILQ_FIRST(&calls), *next; call; call = next) {
        struct remote_answer answer = *failure;
        next = TAILQ_NEXT(call, link);
        lane->setup.answered(lane->setup.owner, call, &answer);
    }
}

static void explain_delay_locked(const struct lane *lane, bool silent,
                                 struct remote_answer *failure)
{
    static const char cure[] = "check the server and the way to it, or raise remote-timeout";
    if (lane->resolving)
        answer_fail(failure, REMOTE_FAILED, "check DNS, or raise remote-connect-timeout",
                    "the look-up of its name gets no answer");
    else if (!silent && lane->answering)
        answer_fail(failure, REMOTE_FAILED, cure, "it is slower than computing");
    else
        answer_fail(failure, REMOTE_FAILED, cure, "it does not answer");
}

bool lane_overdue(struct lane *lane, struct remote_answer *failure)
{
    pthread_mutex_lock(&lane->lock);
    uint64_t now = clock_ns();
    const struct taken *taken = TAILQ_FIRST(&lane->taken);
    const struct remote_call *oldest = taken ? taken->call : TAILQ_FIRST(&lane->waiting);
    bool silent = oldest && now > lane->silent_at_ns;
    bool slow = oldest && !oldest->request.background && now > oldest->deadline_ns;
    if (silent || slow)
        explain_delay_locked(lane, silent, failure);
    pthread_mutex_unlock(&lane->lock);
    return silent || slow;
}

int lane_bell(const struct lane *lane)
{
    return lane->bell;
}

void lane_connecting(struct lane *lane, bool resolving)
{
    pthread_mutex_lock(&lane->lock);
    lane->resolving = resolving;
    expect_life_locked(lane, lane->setup.settings->connect_timeout_ms);
    pthread_mutex_unlock(&lane->lock);
}

void lane_connected(struct lane *lane)
{
    lane_moved(lane, SIGN_OF_LIFE_BYTES);
}

void lane_moved(struct lane *lane, size_t bytes)
{
    pthread_mutex_lock(&lane->lock);
    lane->moved += bytes;
    if (lane->moved >= SIGN_OF_LIFE_BYTES)
        expect_life_locked(lane, 0);
    pthread_mutex_unlock(&lane->lock);
}

uint64_t lane_latency_ns(struct lane *lane)
{
    pthread_mutex_lock(&lane->lock);
    uint64_t ns = lane->latency_ns;
    pthread_mutex_unlock(&lane->lock);
    return ns;
}

static bool await_work(struct lane *lane)
{
    pthread_mutex_lock(&lane->lock);
    while (TAILQ_EMPTY(&lane->waiting) && !lane->closing)
        pthread_cond_wait(&lane->changed, &lane->lock);
    bool work = !lane->closing;
    pthread_mutex_unlock(&lane->lock);
    return work;
}

static void *serve(void *argument)
{
    struct lane *lane = argument;
    const struct backend *backend = lane->setup.backend;
    struct remote_link link = {lane->setup.settings, lane->setup.address, lane, NULL};
    while (await_work(lane))
        backend->serve(&link);
    if (link.connection)
        backend->disconnect(&link);
    return NULL;
}

struct lane *lane_open(const struct lane_setup *setup, struct error *error)
{
    assert(setup->backend->threads <= MAX_THREADS);
    struct lane *lane = malloc(sizeof *lane);
    if (!lane) {
        error_no_memory(error);
        return NULL;
    }
    *lane = (struct lane){.setup = *setup,
                          .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&lane->waiting);
    TAILQ_INIT(&lane->taken);
    int failure = lane->bell < 0 ? errno : 0;
    while (!failure && lane->thread_count < setup->backend->threads) {
        failure = pthread_create(&lane->threads[lane->thread_count], NULL, serve, lane);
        lane->thread_count += !failure;
    }
    if (!failure)
        return lane;
    errno = failure;
    error_set(error, ERROR_SYSTEM, "cannot start the remote's threads: %m");
    lane_close(lane);
    return NULL;
}

bool lane_close(struct lane *lane)
{
    if (!lane)
        return true;
    pthread_mutex_lock(&lane->lock);
    lane->closing = true;
    pthread_cond_broadcast(&lane->changed);
    pthread_mutex_unlock(&lane->lock);

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct timespec end = clock_timespec((uint64_t)now.tv_sec * NS_PER_SECOND +
                                         (uint64_t)now.tv_nsec + CLOSE_MS * NS_PER_MS);
    bool ended = true;
    for (unsigned i = 0; i < lane->thread_count; i++) {
        if (pthread_timedjoin_np(lane->threads[i], NULL, &end) != 0) {
            pthread_detach(lane->threads[i]);
            ended = false;
        }
    }
    if (ended) {
        close(lane->bell);
        free(lane);
    }
    return ended;
}
