#include "common/schedule/strategy/chains.h"

#include <string.h>

#include "common/base/random.h"

/* Where a piece's write on one tile stops. */
struct stop {
    uint32_t place; /* tile and address, or NONE in an empty slot */
    struct piece_name name;
};

struct chainer {
    const struct phase *phase;
    const struct component *component;
    struct chain_link **links;
    struct stop *stops; /* a hash table */
    size_t mask;
};

static uint32_t place_of(uint32_t tile, uint32_t address)
{
    return address / WORD_BYTES * MAX_TILES + tile;
}

static struct stop *find_stop(const struct chainer *chainer, uint32_t place)
{
    size_t at = random_mix(place) & chainer->mask;
    while (chainer->stops[at].place != NONE && chainer->stops[at].place != place)
        at = (at + 1) & chainer->mask;
    return &chainer->stops[at];
}

static void note_stop(struct chainer *chainer, struct piece_name name, uint32_t tile,
                      uint32_t start, uint32_t words)
{
    uint32_t place = place_of(tile, start + words * WORD_BYTES);
    *find_stop(chainer, place) = (struct stop){place, name};
}

static void link_start(struct chainer *chainer, struct piece_name name, uint32_t tile,
                       uint32_t start, uint32_t words)
{
    (void)words;
    const struct stop *stop = find_stop(chainer, place_of(tile, start));
    if (stop->place == NONE)
        return;
    chainer->links[name.stream][name.piece].before = stop->name;
    chainer->links[stop->name.stream][stop->name.piece].after = name;
}

typedef void write_visitor(struct chainer *chainer, struct piece_name name, uint32_t tile,
                           uint32_t start, uint32_t words);

static inline void visit_outer_writes(struct chainer *chainer, write_visitor *visit)
{
    for (uint32_t s = 0; s < chainer->component->stream_count; s++) {
        const struct stream *stream = &chainer->component->streams[s];
        const struct receiver *ends[2] = {stream->receivers,
                                          &stream->receivers[stream->receiver_count - 1]};
        for (uint32_t i = 0; !stream->paired && i < 2 * stream->piece_count; i++) {
            const struct piece *piece = &stream->pieces[i / 2];
            visit(chainer, (struct piece_name){s, i / 2}, ends[i % 2]->tile,
                  write_address(chainer->phase, piece, ends[i % 2]), piece->words);
        }
    }
}

struct chain_link **find_chains(struct work *work, const struct phase *phase,
                                const struct component *component)
{
    struct chainer chainer = {phase, component, NULL, NULL, 7};
    size_t pieces = 0;
    for (uint32_t s = 0; s < component->stream_count; s++)
        pieces += component->streams[s].piece_count;
    chainer.links = NEW(work, struct chain_link *, component->stream_count);
    struct chain_link *links = NEW(work, struct chain_link, pieces);
    memset(links, 0xff, pieces * sizeof *links);
    for (uint32_t s = 0; s < component->stream_count; links += component->streams[s++].piece_count)
        chainer.links[s] = links;

    struct arena mark = work->scratch;
    while (chainer.mask < 3 * pieces)
        chainer.mask = 2 * chainer.mask + 1;
    chainer.stops = NEW(work, struct stop, chainer.mask + 1);
    memset(chainer.stops, 0xff, (chainer.mask + 1) * sizeof *chainer.stops);
    visit_outer_writes(&chainer, note_stop);
    visit_outer_writes(&chainer, link_start);
    arena_rewind(&work->scratch, mark);
    return chainer.links;
}
