/* What an operator asks of the remote, and waits for. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "daemon/farm/farm_state.h"
#include "proto/message.h"

enum { DELETES_AT_ONCE = 64, CHECK_EXPIRY_MS = 600000 };

static bool have_farm(const struct farm *farm, struct error *error)
{
    error_set(error, ERROR_INPUT, "the daemon has no remote");
    return farm != NULL;
}

json_t *farm_label_values(struct farm *farm, const char *key, struct error *error)
{
    return have_farm(farm, error) ? tallies_read(farm->tallies, key, error) : NULL;
}

static bool delete_names(struct farm *farm, const struct remote_answer *page, struct error *error)
{
    for (size_t at = 0; at < page->size;) {
        struct remote_request requests[DELETES_AT_ONCE];
        struct remote_answer answers[DELETES_AT_ONCE];
        size_t count = 0;
        for (; count < DELETES_AT_ONCE && at < page->size; at += strlen(page->data + at) + 1)
            requests[count++] = (struct remote_request){VERB_DELETE, page->data + at,
                                                        .background = true, .optional = true};
        remote_ask_all(farm->remote, requests, answers, count);
        for (size_t i = 0; i < count; i++)
            if (answers[i].outcome != REMOTE_DONE)
                return remote_failure(farm->remote, &answers[i], error);
    }
    return true;
}

bool farm_flush(struct farm *farm, struct error *error)
{
    if (!have_farm(farm, error))
        return false;
    if (farm->settings->read_only)
        return error_set(error, ERROR_INPUT, "the daemon has remote-read-only set");
    struct remote_answer page = {0};
    bool going;
    do {
        page =
            remote_ask(farm->remote, (struct remote_request){VERB_LIST, page.cursor,
                                                             .background = true, .optional = true});
        going = page.outcome == REMOTE_DONE ? delete_names(farm, &page, error)
                                            : remote_failure(farm->remote, &page, error);
        free(page.data);
    } while (going && *page.cursor);
    return going;
}

static void add_step(json_t *steps, const char *step, const char *text, const char *cure)
{
    json_array_append_new(steps, json_pack("{ss sb so ss*}", "step", step, "good", !cure, "text",
                                           message_text(text), "cure", cure));
}

/* A GET must give the request's body, or nothing if it has none. */
static bool try_step(struct farm *farm, json_t *steps, const char *step,
                     struct remote_request request)
{
    const char *expected = request.verb == VERB_GET ? request.body : NULL;
    request.size = verb_stores(request.verb) ? strlen(request.body) : 0;
    request.expiry_ms = CHECK_EXPIRY_MS;
    request.background = request.verb != VERB_GET;
    request.probe = true;
    uint64_t start = clock_ns();
    struct remote_answer answer = remote_ask(farm->remote, request);
    bool answered = answer.outcome < REMOTE_UNFIT;
    if (answered && expected && (!answer.data || strcmp(answer.data, expected) != 0))
        answered = answer_fail(&answer, REMOTE_FAILED, "check that remote names a single store",
                               "it does not give back what was just written");
    if (answered && request.verb == VERB_GET && !expected && answer.outcome != REMOTE_ABSENT)
        answered = answer_fail(&answer, REMOTE_FAILED,
                               "check that remote names a cache, and not a page to sign in on",
                               "it gives an entry that nobody wrote");
    free(answer.data);
    char took[32];
    snprintf(took, sizeof took, "%.1f ms", (double)(clock_ns() - start) / NS_PER_MS);
    if (answered)
        add_step(steps, step, took, NULL);
    else
        add_step(steps, step, answer.trouble.cause, answer.trouble.cure);
    return answered;
}

/* A store that lacks these is still of use, so they are no failure. */
static void try_leases(struct farm *farm, json_t *steps, const char *name)
{
    struct remote_request requests[] = {
        {VERB_CREATE, name, "2", 1, CHECK_EXPIRY_MS, .background = true, .optional = true},
        {VERB_DELETE, name, .background = true, .optional = true},
    };
    bool exclusive = remote_ask(farm->remote, requests[0]).outcome == REMOTE_EXISTS &&
                     leases_store_creates(farm->leases);
    bool deletes = remote_ask(farm->remote, requests[1]).outcome == REMOTE_DONE;
    const char *text = "they work";
    if (!exclusive)
        text = "it has no conditional write, so two machines may compute the same phase";
    if (!deletes)
        text = "it does not delete, so two machines may compute the same phase";
    add_step(steps, "leases", text, NULL);
}

json_t *farm_check(struct farm *farm, struct error *error)
{
    if (!have_farm(farm, error))
        return NULL;
    json_t *steps = json_array();
    char name[96];
    snprintf(name, sizeof name, "check:%s:%" PRIx64, leases_token(farm->leases), clock_ns());
    if (try_step(farm, steps, "look-up", (struct remote_request){VERB_GET, name, .size = 0}) &&
        !farm->settings->read_only &&
        try_step(farm, steps, "write", (struct remote_request){VERB_PUT, name, .body = name})) {
        try_step(farm, steps, "read", (struct remote_request){VERB_GET, name, .body = name});
        try_leases(farm, steps, name);
    }
    if (!steps)
        error_no_memory(error);
    return steps;
}
