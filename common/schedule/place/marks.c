#include "common/schedule/place/marks.h"

struct tile_use {
    uint32_t sends;
    bool paired; /* some receive is */
};

static struct tile_use *find_uses(struct work *work, const struct problem *problem)
{
    struct tile_use *uses = ZEROED(work, struct tile_use, problem->shape->phase->tile_count);
    for (uint32_t s = 0; s < problem->streams.count; s++) {
        const struct stream *stream = &problem->streams.items[s];
        uses[stream->source].sends += stream->piece_count;
        for (uint32_t r = 0; stream->paired && r < stream->receiver_count; r++)
            uses[stream->receivers[r].tile].paired = true;
    }
    return uses;
}

/* Enough to cover the horizon, or else so many that few marks are mistaken for others. */
static uint32_t map_size(uint64_t messages, int32_t horizon)
{
    int64_t ample = min_i64((int64_t)messages * AMPLE_MARK_BITS, SMALL_MAP_BITS);
    int64_t wanted = min_i64(max_i64(ample, (int64_t)messages * LEAST_MARK_BITS), horizon);
    uint32_t size = 64;
    while (size < wanted)
        size *= 2;
    return size;
}

struct tile_marks *marks_create(struct work *work, const struct problem *problem, int32_t horizon,
                                const bool *strict)
{
    uint32_t tile_count = problem->shape->phase->tile_count;
    const uint32_t *write_starts = problem->shape->writes.starts;
    const struct tile_use *uses = find_uses(work, problem);
    struct tile_marks *tiles = NEW(work, struct tile_marks, tile_count);
    size_t words = 0;
    for (uint32_t t = 0; t < tile_count; t++) {
        uint32_t receives = write_starts[t + 1] - write_starts[t];
        bool alone = strict && strict[t];
        /* Otherwise the tile never looks at the kind of mark that it makes. */
        bool matters = receives && (uses[t].sends || uses[t].paired || alone);
        tiles[t].mask = map_size(matters ? (uint64_t)receives + uses[t].sends : 0, horizon) - 1;
        tiles[t].alone_until = alone ? INT32_MAX : 0;
        words += tiles[t].mask / 64 + 1;
    }
    uint64_t(*bits)[MARKS] = work_zeroed(work, &work->scratch, words, sizeof *bits);
    for (uint32_t t = 0; t < tile_count; t++) {
        tiles[t].bits = bits;
        bits += tiles[t].mask / 64 + 1;
    }
    return tiles;
}
