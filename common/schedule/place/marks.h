/*
 * R5 and R6: the cycles that a tile's controls and sends have taken, as placement goes on.
 *
 * A bit stands for a cycle modulo the map's size, so that memory follows the number of messages
 * and not the horizon. A mark may therefore be another cycle's, which can only delay a message.
 */
#ifndef XSCHED_SCHEDULE_PLACE_MARKS_H
#define XSCHED_SCHEDULE_PLACE_MARKS_H

#include "common/schedule/problem/problem.h"

enum mark {
    MARK_CONTROL,
    MARK_SEND, /* S and S + 1 */
    MARKS,
};

struct tile_marks {
    uint64_t (*bits)[MARKS];
    uint32_t mask;       /* the size, less one */
    int32_t alone_until; /* up to this cycle, no two controls may share one */
};

/* By tile, for a phase of about this horizon. `strict` is as for legal_length. */
struct tile_marks *marks_create(struct work *work, const struct problem *problem, int32_t horizon,
                                const bool *strict);

static inline bool is_marked(const struct tile_marks *tile, enum mark mark, int32_t cycle)
{
    uint32_t at = (uint32_t)cycle & tile->mask;
    return tile->bits[at / 64][mark] >> at % 64 & 1;
}

static inline bool send_meets_control(const struct tile_marks *tile, int32_t start)
{
    return is_marked(tile, MARK_CONTROL, start) | is_marked(tile, MARK_CONTROL, start + 1);
}

/* The two cache lines from a cycle on. */
ALWAYS_INLINE void prefetch_marks(const struct tile_marks *tile, int32_t cycle)
{
    enum { LINE_CYCLES = 512 / MARKS };
    __builtin_prefetch(&tile->bits[((uint32_t)cycle & tile->mask) / 64]);
    __builtin_prefetch(&tile->bits[((uint32_t)(cycle + LINE_CYCLES) & tile->mask) / 64]);
}

static inline void mark_if(const struct tile_marks *tile, enum mark mark, int32_t cycle,
                           bool wanted)
{
    uint32_t at = (uint32_t)cycle & tile->mask;
    tile->bits[at / 64][mark] |= (uint64_t)wanted << at % 64;
}

static inline void mark_control(const struct tile_marks *tile, int32_t cycle)
{
    mark_if(tile, MARK_CONTROL, cycle, true);
}

static inline void mark_send(const struct tile_marks *tile, int32_t start)
{
    mark_if(tile, MARK_SEND, start, true);
    mark_if(tile, MARK_SEND, start + 1, true);
}

#endif
