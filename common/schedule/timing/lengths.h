/* Lengths at which a message's own controls break R5 or R6, wherever it is put. */
#ifndef XSCHED_SCHEDULE_TIMING_LENGTHS_H
#define XSCHED_SCHEDULE_TIMING_LENGTHS_H

#include "common/schedule/problem/problem.h"

/* R5 */
static inline bool hits_send(int32_t control, int32_t send)
{
    return (uint32_t)(control - send) < 2;
}

/* `strict` says, by tile, which must have no sendpicp. It is NULL if none must. */
int32_t halve_until_legal(const struct stream *stream, int32_t items, const bool *strict);

/* The items of the next message, if `items` are to be sent. */
static inline int32_t legal_length(const struct stream *stream, int32_t items, const bool *strict)
{
    bool may_be_illegal = items >= 27 && items <= 29;
    if (stream->paired || strict)
        may_be_illegal = items <= MAX_LAG + 1;
    return may_be_illegal ? halve_until_legal(stream, items, strict) : items;
}

/* Takes as much off the front of a piece as one message can hold. */
static inline struct piece take_legal_part(const struct stream *stream, struct piece *rest,
                                           const bool *strict)
{
    struct piece part = *rest;
    part.words =
        (uint16_t)(legal_length(stream, piece_items(stream, rest), strict) << stream->paired);
    *rest = piece_after(*rest, part.words);
    return part;
}

#endif
