/*
 * The timing model: when each tile's ports and elements fall free. It keeps R3 and R7 to R10.
 *
 * Messages are only ever appended, so a schedule is just an order. That keeps R11 too: two
 * accesses of one word share a port or an element, and so happen in the order of their commits.
 */
#ifndef XSCHED_SCHEDULE_TIMING_PORTS_H
#define XSCHED_SCHEDULE_TIMING_PORTS_H

#include "common/base/util.h"
#include "common/schedule/problem/problem.h"

struct tile_ports {
    int32_t send_free;     /* S + n of the last send, or of the last loan of the lane */
    int32_t receive_free;  /* X + n of the last receive */
    uint32_t next_address; /* R4: where that receive stopped, or 0 if the pointer is lost */
    uint32_t mode;         /* of that receive */
};

struct tile_elements {
    int32_t read_until[ELEMENT_COUNT], written_until[ELEMENT_COUNT];
};

struct ports {
    const struct shape *shape;
    struct tile_ports *tiles;
    struct tile_elements *elements;
    int32_t horizon;
    int64_t words; /* of all rows, roughly */
};

/* No tile may be used until it is reset. */
struct ports ports_create(struct work *work, const struct shape *shape);
void ports_reset_tile(struct ports *ports, uint32_t tile);
struct ports ports_for_component(struct work *work, const struct shape *shape,
                                 const struct component *component);

static inline int32_t elements_free(const int32_t *until, uint32_t elements)
{
    int32_t cycle = 0;
    for (; elements; elements &= elements - 1)
        cycle = max_i32(cycle, until[__builtin_ctz(elements)]);
    return cycle;
}

static inline void elements_hold(int32_t *until, uint32_t elements, int32_t cycle)
{
    for (; elements; elements &= elements - 1)
        until[__builtin_ctz(elements)] = cycle;
}

/* R10: the cycles from X + n of a receive in mode `last` to the X of the next. */
static inline int32_t mode_gap(uint32_t last, uint32_t next, int32_t lag)
{
    if (last == next || last == MODE_IDLE)
        return 0;
    if (last == MODE_UNPAIRED || (next == MODE_UNPAIRED && !(last & MODE_LATE)))
        return 1;
    return lag;
}

/* The four things that can hold a message back, each as the earliest S that it allows. */

static inline int32_t start_by_sender(const struct ports *ports, const struct stream *stream)
{
    return max_i32(ports->tiles[stream->source].send_free,
                   ports->tiles[stream->source ^ stream->paired].send_free);
}

static inline int32_t start_by_reading(const struct ports *ports, const struct stream *stream,
                                       const struct piece *piece)
{
    if (!stream->contested)
        return 0;
    return elements_free(ports->elements[stream->source].written_until,
                         ports->shape->read_elements[piece->transfer]);
}

static inline int32_t start_by_receiver(const struct ports *ports, const struct receiver *receiver)
{
    const struct tile_ports *tile = &ports->tiles[receiver->tile];
    return tile->receive_free + mode_gap(tile->mode, receiver->mode, receiver->lag) -
           receiver->route;
}

static inline int32_t start_by_writing(const struct ports *ports, const struct piece *piece,
                                       const struct receiver *receiver)
{
    if (!receiver->contested)
        return 0;
    uint32_t elements = ports->shape->write_elements[piece->first_destination + receiver->rank];
    return elements_free(ports->elements[receiver->tile].read_until, elements) -
           receiver_delay(receiver);
}

static inline int32_t ports_earliest(const struct ports *ports, const struct stream *stream,
                                     const struct piece *piece)
{
    int32_t start = max_i32(start_by_sender(ports, stream), start_by_reading(ports, stream, piece));
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        start = max_i32(start, start_by_receiver(ports, &stream->receivers[r]));
    for (uint32_t r = 0; stream->writes_contested && r < stream->receiver_count; r++)
        start = max_i32(start, start_by_writing(ports, piece, &stream->receivers[r]));
    return start;
}

/* R4 */
static inline bool needs_pointer(const struct ports *ports, const struct piece *piece,
                                 const struct receiver *receiver)
{
    return receiver->mode != MODE_UNPAIRED || write_address(ports->shape->phase, piece, receiver) !=
                                                  ports->tiles[receiver->tile].next_address;
}

static inline void commit_send(struct ports *ports, const struct stream *stream,
                               const struct piece *piece, int32_t start)
{
    int32_t end = start + piece_items(stream, piece);
    ports->tiles[stream->source].send_free = end;
    ports->tiles[stream->source ^ stream->paired].send_free = end;
    if (stream->contested)
        elements_hold(ports->elements[stream->source].read_until,
                      ports->shape->read_elements[piece->transfer], end);
    ports->horizon = max_i32(ports->horizon, end + max_i32(stream->tail, 0));
}

/* `end` is S + n. */
static inline void commit_receives(struct ports *ports, const struct stream *stream,
                                   const struct piece *piece, int32_t end)
{
    const struct shape *shape = ports->shape;
    const uint32_t *addresses = &shape->phase->destination_addresses[piece->first_destination];
    const struct receiver *last = stream->receivers + stream->receiver_count;
    uint32_t length = (piece->offset + (uint32_t)piece->words) * WORD_BYTES;
    uint32_t keeps_pointer = stream->paired ? 0 : UINT32_MAX;
    struct tile_ports *tiles = ports->tiles;
    for (const struct receiver *r = stream->receivers; r < last; r++) {
        struct receiver receiver = *r;
        struct tile_ports *tile = &tiles[receiver.tile];
        tile->receive_free = end + receiver.route;
        tile->next_address = (addresses[receiver.rank] + length) & keeps_pointer;
        tile->mode = receiver.mode;
    }
    for (const struct receiver *r = stream->receivers; stream->writes_contested && r < last; r++)
        if (r->contested)
            elements_hold(ports->elements[r->tile].written_until,
                          shape->write_elements[piece->first_destination + r->rank],
                          end + receiver_delay(r) + SETTLE_CYCLES);
}

struct quote {
    int32_t start;       /* the earliest */
    int32_t extra_words; /* that the message would take there, beyond the least that it could */
};

struct quote ports_quote(const struct ports *ports, const struct stream *stream,
                         const struct piece *piece);

/* `piece` may be shorter than the one that was quoted for. */
void ports_commit(struct ports *ports, const struct stream *stream, const struct piece *piece,
                  struct quote quote);

/* Both at once. Returns S. */
static inline int32_t ports_append(struct ports *ports, const struct stream *stream,
                                   const struct piece *piece)
{
    struct quote quote = ports_quote(ports, stream, piece);
    ports_commit(ports, stream, piece, quote);
    return quote.start;
}

#endif
