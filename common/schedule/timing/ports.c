#include "common/schedule/timing/ports.h"

struct ports ports_create(struct work *work, const struct shape *shape)
{
    uint32_t count = shape->phase->tile_count;
    return (struct ports){
        .shape = shape,
        .tiles = NEW(work, struct tile_ports, count),
        .elements = NEW(work, struct tile_elements, shape->read_elements ? count : 0),
    };
}

void ports_reset_tile(struct ports *ports, uint32_t tile)
{
    ports->tiles[tile] = (struct tile_ports){.receive_free = 1, .mode = MODE_IDLE};
    if (ports->shape->contested[tile])
        ports->elements[tile] = (struct tile_elements){0};
}

struct ports ports_for_component(struct work *work, const struct shape *shape,
                                 const struct component *component)
{
    struct ports ports = ports_create(work, shape);
    for (uint32_t t = 0; t < component->tile_count; t++)
        ports_reset_tile(&ports, component->tiles[t]);
    return ports;
}

/* A gap costs a neutral, and when paired also two formats for each of the pair. */
static inline int32_t extra_receive_words(const struct ports *ports, const struct piece *piece,
                                          const struct receiver *receiver, int32_t start)
{
    bool gap = start + receiver->route != ports->tiles[receiver->tile].receive_free;
    if (receiver->mode == MODE_UNPAIRED)
        return gap + needs_pointer(ports, piece, receiver);
    return gap ? 2 + !(receiver->mode & MODE_LATE) : 0;
}

static struct quote quote_any(const struct ports *ports, const struct stream *stream,
                              const struct piece *piece)
{
    int32_t start = ports_earliest(ports, stream, piece);
    int32_t words = start != ports->tiles[stream->source].send_free;
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        words += extra_receive_words(ports, piece, &stream->receivers[r], start);
    return (struct quote){start, words};
}

/* The usual case takes one pass: unpaired after unpaired, and no write contested. */
struct quote ports_quote(const struct ports *ports, const struct stream *stream,
                         const struct piece *piece)
{
    if (stream->paired || stream->writes_contested)
        return quote_any(ports, stream, piece);
    const uint32_t *addresses =
        &ports->shape->phase->destination_addresses[piece->first_destination];
    uint32_t skip = piece->offset * (uint32_t)WORD_BYTES, modes = 0;
    int32_t start = max_i32(start_by_sender(ports, stream), start_by_reading(ports, stream, piece));
    int32_t joined = 0, pointers = 0;
    for (const struct receiver *r = stream->receivers;
         r < stream->receivers + stream->receiver_count; r++) {
        const struct tile_ports *tile = &ports->tiles[r->tile];
        int32_t free = tile->receive_free - r->route;
        joined = (free > start ? 0 : joined) + (free >= start);
        start = max_i32(start, free);
        pointers += addresses[r->rank] + skip != tile->next_address;
        modes |= tile->mode;
    }
    if (modes & ~(uint32_t)MODE_IDLE)
        return quote_any(ports, stream, piece);
    bool waits = start != ports->tiles[stream->source].send_free;
    return (struct quote){start, waits + stream->receiver_count - joined + pointers};
}

void ports_commit(struct ports *ports, const struct stream *stream, const struct piece *piece,
                  struct quote quote)
{
    commit_send(ports, stream, piece, quote.start);
    commit_receives(ports, stream, piece, quote.start + piece_items(stream, piece));
    ports->words += 1 + stream->receiver_count + quote.extra_words;
}
