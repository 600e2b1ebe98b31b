#include "common/schedule/timing/lengths.h"

static bool suits(const struct receiver *receiver, bool loopback, bool strict, int32_t items)
{
    if (receiver->mode & MODE_LATE)
        return true; /* it has no mux controls, and the early tile speaks for the formats */
    if (loopback && hits_send(receiver->route + items, 0))
        return false;
    if (receiver->mode == MODE_UNPAIRED)
        return items != receiver->lag || !strict;
    return items != 2 && items != receiver->lag - 1 && items != receiver->lag + 1;
}

static bool suits_all(const struct stream *stream, int32_t items, const bool *strict)
{
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        const struct receiver *receiver = &stream->receivers[r];
        if (!suits(receiver, receiver->tile == stream->source, strict && strict[receiver->tile],
                   items))
            return false;
    }
    return true;
}

/* One item suits every tile. */
int32_t halve_until_legal(const struct stream *stream, int32_t items, const bool *strict)
{
    while (!suits_all(stream, items, strict))
        items /= 2;
    return items;
}
