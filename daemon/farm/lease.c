#include "daemon/farm/lease.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/random.h>

#include "common/base/clock.h"
#include "common/base/hash_parts.h"

enum {
    RENEWALS_PER_TERM = 4,
    SIGHTINGS = 1024,
    ABSTAIN_MS = 60000, /* after the store has shown that it cannot keep leases */
};

struct lease {
    struct leases *leases;
    struct entry_name name;
    LIST_ENTRY(lease) link;
    uint64_t renew_ns, renewals;
    bool renewing, ended; /* the delete waits for a renewal, which would bring the entry back */
};

/* Since when another's lease has been the same. Two that share a slot only look alive for longer.
 */
struct sighting {
    struct hash name, body;
    uint64_t since_ns;
};

/* Whether the store has been seen to tell a new entry from an old one. */
enum creation { CREATION_UNTRIED, CREATION_TOLD, CREATION_UNTOLD };

struct leases {
    struct remote *remote;
    const struct remote_settings *settings;
    char token[33];
    _Atomic uint64_t abstain_until_ns;
    _Atomic enum creation creation;

    pthread_mutex_t lock; /* for what follows, and the leases' own fields */
    LIST_HEAD(, lease) held;
    struct sighting sightings[SIGHTINGS];
};

struct leases *leases_create(struct remote *remote, const struct remote_settings *settings,
                             struct error *error)
{
    uint64_t token[2];
    if (getrandom(token, sizeof token, 0) != sizeof token) {
        error_set(error, ERROR_SYSTEM, "getrandom: %m");
        return NULL;
    }
    struct leases *leases = malloc(sizeof *leases);
    if (!leases) {
        error_no_memory(error);
        return NULL;
    }
    *leases = (struct leases){remote, settings, .lock = PTHREAD_MUTEX_INITIALIZER};
    snprintf(leases->token, sizeof leases->token, "%016" PRIx64 "%016" PRIx64, token[0], token[1]);
    return leases;
}

void leases_free(struct leases *leases)
{
    free(leases);
}

const char *leases_token(const struct leases *leases)
{
    return leases->token;
}

static uint64_t unchanged_ns(struct leases *leases, const char *name,
                             const struct remote_answer *seen)
{
    struct sighting now = {hash_part(name, strlen(name)), hash_part(seen->data, seen->size),
                           clock_ns()};
    pthread_mutex_lock(&leases->lock);
    struct sighting *last = &leases->sightings[now.name.low % SIGHTINGS];
    if (!hash_equal(last->name, now.name) || !hash_equal(last->body, now.body))
        *last = now;
    uint64_t ns = clock_ns() - last->since_ns;
    pthread_mutex_unlock(&leases->lock);
    return ns;
}

enum lease_state lease_judge(struct leases *leases, const char *name, struct remote_answer *seen)
{
    if (seen->outcome != REMOTE_DONE)
        return seen->outcome == REMOTE_ABSENT ? LEASE_FREE : LEASE_UNKNOWN;
    uint64_t term_ms = seen->data ? strtoull(seen->data, NULL, 10) : 0;
    if (!term_ms)
        term_ms = leases->settings->lease_ms;
    bool dead = !remote_status(leases->remote).expires &&
                unchanged_ns(leases, name, seen) / NS_PER_MS > term_ms;
    free(seen->data);
    seen->data = NULL;
    return dead ? LEASE_DEAD : LEASE_HELD;
}

struct lease_body {
    char text[96];
};

/* The body is the term in milliseconds, the holder, and a count that shows it to be alive. */
static struct remote_request next_write(struct lease *lease, enum remote_verb verb,
                                        struct lease_body *body)
{
    uint64_t term_ms = lease->leases->settings->lease_ms;
    lease->renew_ns = clock_ns() + term_ms * NS_PER_MS / RENEWALS_PER_TERM;
    snprintf(body->text, sizeof body->text, "%" PRIu64 " %s %" PRIu64 "\n", term_ms,
             lease->leases->token, lease->renewals++);
    return (struct remote_request){verb, lease->name.text, body->text, strlen(body->text),
                                   .expiry_ms = term_ms};
}

static void abstain(struct leases *leases)
{
    leases->abstain_until_ns = clock_ns() + ABSTAIN_MS * NS_PER_MS;
}

/* Some web servers answer every PUT as nginx answers one that replaces. A new name shows that. */
static void try_creation(struct leases *leases)
{
    struct entry_name name;
    snprintf(name.text, sizeof name.text, "check:%s:%" PRIx64, leases->token, clock_ns());
    struct remote_request create = {VERB_CREATE, name.text, "1", 1, ABSTAIN_MS, .optional = true};
    enum remote_outcome outcome = remote_ask(leases->remote, create).outcome;
    if (outcome == REMOTE_DONE)
        leases->creation = CREATION_TOLD;
    if (outcome == REMOTE_EXISTS)
        leases->creation = CREATION_UNTOLD;
    remote_ask(leases->remote, (struct remote_request){VERB_DELETE, name.text, .optional = true});
}

bool leases_store_creates(struct leases *leases)
{
    if (leases->creation == CREATION_UNTRIED)
        try_creation(leases);
    return leases->creation != CREATION_UNTOLD;
}

static enum remote_outcome write_first(struct lease *lease, enum remote_verb verb)
{
    struct leases *leases = lease->leases;
    struct lease_body body;
    enum remote_outcome outcome =
        remote_ask(leases->remote, next_write(lease, verb, &body)).outcome;
    if (verb == VERB_CREATE && outcome == REMOTE_DONE)
        leases->creation = CREATION_TOLD;
    /* The lease was free a moment ago. If the store cannot tell, it has just been written. */
    if (outcome == REMOTE_EXISTS && !leases_store_creates(leases))
        return REMOTE_DONE;
    return outcome;
}

struct lease *lease_take(struct leases *leases, const char *name, enum lease_state *state)
{
    if (*state == LEASE_HELD || *state == LEASE_UNKNOWN || leases->settings->read_only ||
        clock_ns() < leases->abstain_until_ns)
        return NULL;
    struct lease *lease = calloc(1, sizeof *lease);
    if (!lease)
        return NULL;
    lease->leases = leases;
    snprintf(lease->name.text, sizeof lease->name.text, "%s", name);
    enum remote_outcome outcome = write_first(lease, *state == LEASE_DEAD ? VERB_PUT : VERB_CREATE);
    if (outcome == REMOTE_EXISTS)
        *state = LEASE_HELD;
    if (outcome == REMOTE_UNFIT)
        abstain(leases);
    if (outcome != REMOTE_DONE) {
        free(lease);
        return NULL;
    }
    pthread_mutex_lock(&leases->lock);
    LIST_INSERT_HEAD(&leases->held, lease, link);
    pthread_mutex_unlock(&leases->lock);
    return lease;
}

static void deleted(void *leases, struct remote_answer *answer)
{
    if (answer->outcome == REMOTE_REFUSED)
        abstain(leases);
}

static void delete_and_free(struct lease *lease)
{
    struct remote_request request = {VERB_DELETE, lease->name.text, .background = true,
                                     .optional = true};
    remote_start(lease->leases->remote, &request, deleted, lease->leases);
    free(lease);
}

void lease_end(struct lease *lease)
{
    if (!lease)
        return;
    struct leases *leases = lease->leases;
    pthread_mutex_lock(&leases->lock);
    LIST_REMOVE(lease, link);
    lease->ended = true;
    bool unused = !lease->renewing;
    pthread_mutex_unlock(&leases->lock);
    if (unused)
        delete_and_free(lease);
}

static void renewed(void *context, struct remote_answer *answer)
{
    (void)answer;
    struct lease *lease = context;
    struct leases *leases = lease->leases;
    pthread_mutex_lock(&leases->lock);
    lease->renewing = false;
    bool ended = lease->ended;
    pthread_mutex_unlock(&leases->lock);
    if (ended)
        delete_and_free(lease);
}

static struct lease *take_due_lease(struct leases *leases, uint64_t now)
{
    pthread_mutex_lock(&leases->lock);
    struct lease *lease = LIST_FIRST(&leases->held);
    while (lease && (lease->renewing || lease->renew_ns > now))
        lease = LIST_NEXT(lease, link);
    if (lease)
        lease->renewing = true;
    pthread_mutex_unlock(&leases->lock);
    return lease;
}

/* A holder that stalled may overwrite its successor's lease. Both are searching by then anyway. */
void leases_renew(struct leases *leases)
{
    uint64_t now = clock_ns();
    for (struct lease *lease; (lease = take_due_lease(leases, now));) {
        struct lease_body body;
        struct remote_request request = next_write(lease, VERB_PUT, &body);
        request.optional = true; /* some buckets take only one write a second to an entry */
        remote_start(leases->remote, &request, renewed, lease);
    }
}
