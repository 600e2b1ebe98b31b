/* What can be asked of a remote store, and what it answers. Every kind of store speaks these. */
#ifndef XSCHED_DAEMON_REMOTE_VERBS_H
#define XSCHED_DAEMON_REMOTE_VERBS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_ENTRY_SIZE = 256 << 20 };

enum remote_verb {
    VERB_GET,
    VERB_PUT,
    VERB_CREATE, /* a put, unless the entry is there */
    VERB_DELETE,

    /*
     * Some of the names under the prefix, each ended by a 0, for a caller that deletes them before
     * it goes on. `name` is "" at first, and then the last answer's `cursor`, until that is "".
     */
    VERB_LIST,

    /* The fields and values of a Redis hash, each ended by a 0. Other stores have none. */
    VERB_GET_HASH,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the verb reads best first */
struct remote_request {
    enum remote_verb verb;
    const char *name; /* without the prefix; its parts are joined by ':' */
    const void *body;
    size_t size;
    uint64_t expiry_ms; /* 0 for never. Only some stores heed it */
    size_t limit;       /* an answer that is longer is REMOTE_UNFIT; 0 for MAX_ENTRY_SIZE */

    uint64_t worth_ns; /* the work that the answer may save, and so may be waited for */
    bool background;   /* no build waits for it: it keeps out of the way of look-ups */
    bool kept;         /* while the store cannot take it, it waits and does not fail */
    bool optional;     /* a good store may refuse it */
    bool probe;        /* it goes out even if the store is thought to be down */
};

enum remote_outcome {
    REMOTE_DONE,
    REMOTE_ABSENT,  /* no such entry */
    REMOTE_EXISTS,  /* VERB_CREATE came second */
    REMOTE_UNFIT,   /* something is wrong with this entry or request, but not with the store */
    REMOTE_REFUSED, /* the store takes no writes */
    REMOTE_FAILED,  /* the store is of no use */
};

/* What went wrong, and what an operator can do. Neither holds a secret. */
struct remote_trouble {
    char cause[256];
    const char *cure; /* static */
};

struct remote_answer {
    enum remote_outcome outcome;
    bool passing; /* of a failure: a second try may well succeed */
    char *data;   /* from malloc, and the receiver's; a 0 follows it. NULL if there is none */
    size_t size, room, limit;
    char cursor[32];
    struct remote_trouble trouble; /* from REMOTE_UNFIT on */
};

/* Returns false. */
bool answer_fail(struct remote_answer *answer, enum remote_outcome outcome, const char *cure,
                 const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Makes the answer REMOTE_UNFIT if the data would outgrow its limit, or memory. */
bool answer_append(struct remote_answer *answer, const void *data, size_t size);
bool answer_append_name(struct remote_answer *answer, const char *name, size_t length);

static inline size_t request_limit(const struct remote_request *request)
{
    return request->limit && request->limit < MAX_ENTRY_SIZE ? request->limit : MAX_ENTRY_SIZE;
}

static inline bool verb_stores(enum remote_verb verb)
{
    return verb == VERB_PUT || verb == VERB_CREATE;
}

/* What it means when a store that can be reached turns this verb down. */
static inline enum remote_outcome verb_refusal(enum remote_verb verb)
{
    return verb_stores(verb) || verb == VERB_DELETE ? REMOTE_REFUSED : REMOTE_FAILED;
}

#endif
