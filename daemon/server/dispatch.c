/* From frames to requests: the greeting, the choice of handler, and announced data. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/server/greeting.h"

uint32_t peer_user(const struct peer *peer)
{
    return peer->uid == geteuid() ? 0 : peer->uid + 1;
}

bool peer_may(const struct peer *peer, const char *action, struct error *error)
{
    return peer->uid == 0 || peer->uid == geteuid() ||
           error_set(error, ERROR_INPUT, "only the daemon's owner or root may %s", action);
}

static bool greet(struct peer *peer, const json_t *message, struct error *error)
{
    if (!message_is(message, "hello"))
        return error_set(error, ERROR_INPUT, "the first message must be \"hello\"");
    peer->greeted = true;
    peer_send(peer, greeting_answer(peer, message));
    return true;
}

static bool start_request(struct peer *peer, json_t *request, struct error *error)
{
    const struct handler *const *handlers = peer->server->handlers;
    for (size_t i = 0; handlers[i]; i++) {
        if (!message_is(request, handlers[i]->type))
            continue;
        peer->state = calloc(1, handlers[i]->state_size + 1);
        if (!peer->state)
            return error_no_memory(error);
        peer->handler = handlers[i];
        peer->request_count++;
        return peer->handler->start(peer, request, error);
    }
    return error_set(error, ERROR_INPUT, "xschedd %s does not know the request \"%s\"",
                     XSCHED_VERSION, message_type(request));
}

void peer_end_request(struct peer *peer)
{
    if (peer->handler && peer->handler->release)
        peer->handler->release(peer);
    free(peer->state);
    free(peer->blob.data);
    peer->handler = NULL;
    peer->state = peer->blob.data = NULL;
    peer->hungry = peer->finished = false;
    peer->server->upkeep.wanted = true;
    if (peer->decoder.start == peer->decoder.end)
        frame_decoder_free(&peer->decoder);
}

bool peer_expect(struct peer *peer, size_t size, struct error *error)
{
    if (size == 0)
        return error_set(error, ERROR_INPUT, "a malformed message: it announces no data");
    peer->blob = (struct cache_bytes){malloc(size), size};
    peer->blob_filled = 0;
    return peer->blob.data || error_no_memory(error);
}

static bool fill_blob(struct peer *peer, const struct frame *frame, struct error *error)
{
    struct cache_bytes blob = peer->blob;
    if (frame->kind != FRAME_DATA || frame->size > blob.size - peer->blob_filled)
        return error_set(error, ERROR_INPUT, "the data is not of the size that was announced");
    memcpy((uint8_t *)blob.data + peer->blob_filled, frame->payload, frame->size);
    peer->blob_filled += frame->size;
    if (peer->blob_filled == blob.size) {
        peer->blob.data = NULL;
        peer->handler->take_blob(peer, blob);
    }
    return true;
}

static bool take_message(struct peer *peer, json_t *message, struct error *error)
{
    if (!peer->greeted)
        return greet(peer, message, error);
    return peer->handler ? peer->handler->take_message(peer, message, error)
                         : start_request(peer, message, error);
}

bool peer_dispatch(struct peer *peer, const struct frame *frame, struct error *error)
{
    if (peer->blob.data)
        return fill_blob(peer, frame, error);
    if (frame->kind == FRAME_DATA)
        return peer->handler && peer->handler->take_data
                   ? peer->handler->take_data(peer, frame, error)
                   : error_set(error, ERROR_INPUT, "data where a message was expected");
    json_t *message = message_parse(frame, error);
    bool taken = message && take_message(peer, message, error);
    json_decref(message);
    return taken;
}
