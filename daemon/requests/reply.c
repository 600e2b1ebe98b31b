#include "daemon/requests/reply.h"

#include <stdlib.h>

#include "common/snapshot/canonical.h"
#include "common/table/stored.h"
#include "proto/job_messages.h"

enum { EVENTS_PER_MESSAGE = 1024 };

static struct cache_bytes stored_table(const struct row_table *table)
{
    struct cache_bytes bytes = {.size = table ? table_stored_size(table) : 0};
    if (table && (bytes.data = malloc(bytes.size)))
        table_store(table, bytes.data);
    return bytes;
}

static struct cache_bytes stored_phase(const struct phase *phase)
{
    struct cache_bytes bytes = {.size = phase ? phase_stored_size(phase) : 0};
    if (phase && (bytes.data = malloc(bytes.size)))
        phase_store(phase, bytes.data);
    return bytes;
}

static void send_phase(struct peer *peer, const struct phase_result *result)
{
    enum { PARTS = 3 };
    static const char *const keys[PARTS] = {"tableSize", "phaseSize", "selectedSize"};
    struct cache_bytes parts[PARTS] = {stored_table(result->table), stored_phase(result->phase),
                                       stored_phase(result->selected)};
    json_t *message = phase_figures_to_message(&result->figures);
    for (size_t i = 0; i < PARTS; i++)
        if (parts[i].size)
            message = object_with(message, keys[i], json_integer((json_int_t)parts[i].size));
    peer_send(peer, message);
    for (size_t i = 0; i < PARTS; i++)
        if (parts[i].size)
            peer_send_data(peer, parts[i]);
}

static void send_next(struct reply *reply, struct peer *peer)
{
    const struct job_outcome *outcome = reply->outcome;
    uint64_t events = outcome->event_count - reply->events_sent;
    if (!reply->begun) {
        reply->begun = true;
        peer_send(peer, result_to_message(outcome));
    } else if (reply->phases_sent < outcome->figures.phase_count) {
        send_phase(peer, &outcome->phases[reply->phases_sent++]);
    } else if (events) {
        events = events < EVENTS_PER_MESSAGE ? events : EVENTS_PER_MESSAGE;
        peer_send(peer, events_to_message(outcome->events + reply->events_sent, events));
        reply->events_sent += events;
    } else {
        peer_finish(peer, message_create("done"));
    }
}

void reply_advance(struct reply *reply, struct peer *peer)
{
    while (peer->stage == PEER_SERVING && !peer->finished && !peer_congested(peer))
        send_next(reply, peer);
}
