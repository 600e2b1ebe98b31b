/*
 * Redis and Valkey. An entry is the string at PREFIX:NAME. The commands of all waiting requests go
 * out before the first reply is read, so they share one round trip. No command runs a script.
 */
#include <string.h>

#include "common/base/clock.h"
#include "daemon/remote/password.h"
#include "daemon/remote/redis_errors.h"
#include "daemon/remote/redis_wire.h"

enum { MAX_PIPELINE = 256 };

static bool greeting_accepted(struct redis_wire *wire, struct remote_attempt *attempt, bool secret)
{
    redisReply *reply = redis_receive(wire, attempt);
    if (!reply)
        return false;
    bool accepted = reply->type != REDIS_REPLY_ERROR;
    if (!accepted && secret)
        redis_explain_sign_in(reply->str, &attempt->answer);
    else if (!accepted)
        redis_explain(reply->str, VERB_GET, &attempt->answer);
    freeReplyObject(reply);
    return accepted;
}

static bool sign_in(struct redis_wire *wire, const char *user, const char *password,
                    struct remote_attempt *attempt)
{
    bool sent = *user ? redis_send(wire, attempt, "AUTH %s %s", user, password)
                      : redis_send(wire, attempt, "AUTH %s", password);
    return sent && greeting_accepted(wire, attempt, true);
}

static bool dial(struct remote_link *link, struct remote_attempt *attempt)
{
    const struct remote_address *address = link->address;
    struct password password;
    if (!password_read(link, &password, &attempt->answer))
        return false;
    struct redis_wire *wire = link->connection = redis_connect(link, attempt);
    if (!wire || (*password.text && !sign_in(wire, address->user, password.text, attempt)))
        return false;
    return !address->database || (redis_send(wire, attempt, "SELECT %d", address->database) &&
                                  greeting_accepted(wire, attempt, false));
}

static bool send_command(const struct remote_link *link, struct remote_attempt *attempt)
{
    static const char *const set[2][2] = {{"SET %s:%s %b", "SET %s:%s %b PX %llu"},
                                          {"SET %s:%s %b NX", "SET %s:%s %b NX PX %llu"}};
    const struct remote_request *request = attempt->request;
    const char *prefix = link->settings->prefix, *name = request->name;
    struct redis_wire *wire = link->connection;
    switch (request->verb) {
    case VERB_GET: /* GETRANGE, unlike GET, puts a limit on what an entry can make us read */
        return redis_send(wire, attempt, "GETRANGE %s:%s 0 %d", prefix, name,
                          (int)request_limit(request));
    case VERB_DELETE:
        return redis_send(wire, attempt, "UNLINK %s:%s", prefix, name);
    case VERB_LIST:
        return redis_send(wire, attempt, "SCAN %s MATCH %s:* COUNT 1000", *name ? name : "0",
                          prefix);
    case VERB_GET_HASH:
        return redis_send(wire, attempt, "HGETALL %s:%s", prefix, name);
    default:
        return redis_send(wire, attempt, set[request->verb == VERB_CREATE][request->expiry_ms != 0],
                          prefix, name, request->body, request->size,
                          (unsigned long long)request->expiry_ms);
    }
}

/* Each without its first `skip` bytes. */
static bool read_strings(const redisReply *list, size_t skip, struct remote_answer *answer)
{
    if (list->type != REDIS_REPLY_ARRAY)
        return false;
    for (size_t i = 0; i < list->elements; i++) {
        const redisReply *item = list->element[i];
        if (item->type != REDIS_REPLY_STRING || item->len < skip)
            return false;
        answer_append_name(answer, item->str + skip, item->len - skip);
    }
    return true;
}

static bool read_page(const redisReply *page, const char *prefix, struct remote_answer *answer)
{
    if (page->type != REDIS_REPLY_ARRAY || page->elements != 2 || !page->element[0]->str)
        return false;
    if (strcmp(page->element[0]->str, "0") != 0)
        snprintf(answer->cursor, sizeof answer->cursor, "%s", page->element[0]->str);
    return read_strings(page->element[1], strlen(prefix) + 1, answer);
}

/* False if the reply is not of the type that the command gives. */
static bool read_reply(const redisReply *reply, const char *prefix, struct remote_attempt *attempt)
{
    struct remote_answer *answer = &attempt->answer;
    switch (attempt->request->verb) {
    case VERB_GET:
        if (reply->type == REDIS_REPLY_STRING && reply->len)
            answer_append(answer, reply->str, reply->len);
        else
            answer->outcome = REMOTE_ABSENT;
        return reply->type == REDIS_REPLY_STRING;
    case VERB_DELETE:
        return reply->type == REDIS_REPLY_INTEGER;
    case VERB_LIST:
        return read_page(reply, prefix, answer);
    case VERB_GET_HASH:
        return read_strings(reply, 0, answer);
    default:
        if (reply->type == REDIS_REPLY_NIL)
            answer->outcome = REMOTE_EXISTS;
        return reply->type == REDIS_REPLY_NIL || reply->type == REDIS_REPLY_STATUS;
    }
}

static bool receive_reply(const struct remote_link *link, struct remote_attempt *attempt)
{
    redisReply *reply = redis_receive(link->connection, attempt);
    if (!reply)
        return false;
    if (reply->type == REDIS_REPLY_ERROR)
        redis_explain(reply->str, attempt->request->verb, &attempt->answer);
    else if (!read_reply(reply, link->settings->prefix, attempt))
        answer_fail(&attempt->answer, REMOTE_FAILED, "point remote at Redis or Valkey itself",
                    "its replies are not those of Redis");
    freeReplyObject(reply);
    return true;
}

static void disconnect(struct remote_link *link)
{
    redis_disconnect(link->connection);
    link->connection = NULL;
}

/* Returns the attempt that holds the failure, if there is one. */
static const struct remote_attempt *send_batch(struct remote_link *link,
                                               struct remote_attempt **batch, size_t count)
{
    if (!link->connection && !dial(link, batch[0]))
        return batch[0];
    for (size_t i = 0; i < count; i++) {
        batch[i]->sent_ns = clock_ns();
        if (!send_command(link, batch[i]))
            return batch[i];
    }
    return NULL;
}

/* Any trouble ends the connection, so that the next try looks the name up and signs in afresh. */
static void serve(struct remote_link *link)
{
    struct remote_attempt *batch[MAX_PIPELINE];
    size_t count = 0, done = 0;
    while (count < MAX_PIPELINE && (batch[count] = lane_take(link->lane)))
        count++;
    const struct remote_attempt *broken = count ? send_batch(link, batch, count) : NULL;
    bool troubled = false;
    while (!broken && done < count) {
        if (receive_reply(link, batch[done])) {
            troubled |= batch[done]->answer.outcome >= REMOTE_REFUSED;
            lane_finish(link->lane, batch[done++]);
        } else {
            broken = batch[done];
        }
    }
    if (broken || troubled)
        disconnect(link);
    if (!broken)
        return;
    for (struct remote_answer failure = broken->answer; done < count; done++) {
        batch[done]->answer = failure;
        lane_finish(link->lane, batch[done]);
    }
}

const struct backend redis_backend = {serve, disconnect, .threads = 1, .expires = true,
                                      .ping_ms = 5000};
