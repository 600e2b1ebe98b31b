#include "daemon/remote/health.h"

#include "common/base/clock.h"
#include "common/base/random.h"
#include "daemon/base/log.h"

enum {
    FIRST_BACKOFF_MS = 200,
    LONGEST_BACKOFF_MS = 30000,
    PROVEN_MS = 5000, /* a store that fails again sooner has not recovered */
};

static void change_state(struct health *health, enum remote_state state)
{
    uint64_t now = clock_ns();
    if (health->state <= REMOTE_UP && now - health->changed_ns > PROVEN_MS * NS_PER_MS)
        health->backoff_ms = 0;
    health->state = state;
    health->changed_ns = now;
    if (state == REMOTE_UP)
        log_line("the remote %s is up", health->url);
    else if (state == REMOTE_FULL)
        log_line("the remote %s refuses writes: %s; only reading from it", health->url,
                 health->trouble.cause);
    else
        log_line("the remote %s is down: %s; working alone", health->url, health->trouble.cause);
    counter_add(health->counters, COUNT_REMOTE_FAILURES, state != REMOTE_UP);
}

/* The pause is spread out, so that a thousand builders do not come back in the same instant. */
static void back_off(struct health *health)
{
    uint64_t seed = clock_ns(), ms = health->backoff_ms ? 2 * health->backoff_ms : FIRST_BACKOFF_MS;
    health->backoff_ms = ms < LONGEST_BACKOFF_MS ? ms : LONGEST_BACKOFF_MS;
    uint32_t half = (uint32_t)health->backoff_ms / 2;
    health->probe_ns = clock_ns() + (half + random_below(&seed, half)) * NS_PER_MS;
}

static void note_failure(struct health *health, const struct remote_request *request,
                         const struct remote_answer *answer)
{
    enum remote_state state = answer->outcome == REMOTE_FAILED ? REMOTE_DOWN : REMOTE_FULL;
    if (state <= health->state && !request->probe)
        return; /* it was on its way when the trouble began */
    health->bad_state = state;
    health->trouble = answer->trouble;
    if (state != health->state)
        change_state(health, state);
    back_off(health);
}

/* Only a probe ends trouble, and only a write shows that writes are taken again. */
static void note_success(struct health *health, const struct remote_request *request)
{
    bool proves = request->probe && (health->state == REMOTE_DOWN || verb_stores(request->verb));
    if (health->state == REMOTE_CONNECTING || (health->state != REMOTE_UP && proves))
        change_state(health, REMOTE_UP);
    if (health->state == REMOTE_UP)
        health->probe_ns = clock_ns() + health->ping_ms * NS_PER_MS;
}

void health_note(struct health *health, const struct remote_request *request,
                 const struct remote_answer *answer)
{
    if (answer->outcome < REMOTE_REFUSED)
        note_success(health, request);
    else if (!request->optional)
        note_failure(health, request, answer);
}

bool health_allows(const struct health *health, const struct remote_request *request,
                   struct remote_answer *refusal)
{
    bool down = health->state == REMOTE_DOWN;
    bool full = health->state == REMOTE_FULL && verb_stores(request->verb);
    if (request->probe || !(down || full))
        return true;
    *refusal = (struct remote_answer){.outcome = down ? REMOTE_FAILED : REMOTE_REFUSED,
                                      .trouble = health->trouble};
    return false;
}
