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

int32_t ports_extra_words(const struct ports *ports, const struct stream *stream,
                          const struct piece *piece, int32_t start)
{
    int32_t words = start != ports->tiles[stream->source].send_free;
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        words += extra_receive_words(ports, piece, &stream->receivers[r], start);
    return words;
}

void ports_commit(struct ports *ports, const struct stream *stream, const struct piece *piece,
                  int32_t start)
{
    int32_t end = start + piece_items(stream, piece);
    int32_t words = 1 + stream->receiver_count + (start != ports->tiles[stream->source].send_free);
    commit_send(ports, stream, piece, start);
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        words += extra_receive_words(ports, piece, &stream->receivers[r], start);
        commit_receive(ports, piece, &stream->receivers[r], end);
    }
    ports->words += words;
}
