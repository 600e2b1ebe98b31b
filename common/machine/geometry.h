/* Where the tiles of an IPU21 sit, and how long data takes between them (docs/machine.md). */
#ifndef XSCHED_MACHINE_GEOMETRY_H
#define XSCHED_MACHINE_GEOMETRY_H

#include <stdint.h>
#include <stdlib.h>

enum {
    MAX_TILES = 1472,
    MAX_ITEMS = 4148,      /* in one message */
    MAX_HORIZON = 1 << 30, /* a longer phase is refused */
    SETTLE_CYCLES = 5,     /* from the end of a write until its element is free */
    MIN_SENDER_CYCLES = 6, /* R8: the shortest row of a tile that sends */
    MIN_ROUTE = -77,
    MAX_ROUTE = 113,
    MAX_LAG = 96,
};

/* A tile's place on the chip, in the terms that routes are made of. */
struct site {
    int16_t physical;
    int8_t line, side, column, flip;
    int8_t tap, lag;
};

static inline uint32_t tile_partner(uint32_t logical)
{
    return logical ^ 1;
}

static inline uint32_t tile_physical(uint32_t logical)
{
    uint32_t strip = logical / 46;
    uint32_t line = strip % 2 ? 22 - logical / 2 % 23 : logical / 2 % 23;
    return 64 * line + 4 * (strip / 2) + strip % 2 + 2 * (logical % 2);
}

static inline uint32_t tile_logical(uint32_t physical)
{
    uint32_t strip = physical % 64 / 4 * 2 + physical % 2;
    uint32_t line = strip % 2 ? 22 - physical / 64 : physical / 64;
    return 46 * strip + 2 * line + physical / 2 % 2;
}

static inline struct site tile_site(uint32_t logical)
{
    static const int8_t taps[2][2] = {{1, 2}, {5, 4}};
    int p = (int)tile_physical(logical);
    int side = p / 32 % 2, flip = (p + side) % 2;
    return (struct site){
        .physical = (int16_t)p,
        .line = (int8_t)(p / 64),
        .side = (int8_t)side,
        .column = (int8_t)(side ? 7 - p / 4 % 8 : p / 4 % 8),
        .flip = (int8_t)flip,
        .tap = taps[flip][p / 2 % 2],
        .lag = (int8_t)(52 + 2 * (p / 64)),
    };
}

static inline int site_offset(struct site from, struct site to)
{
    return 6 * (to.column - from.column - from.flip) + to.tap;
}

static inline uint32_t site_direction(struct site from, struct site to)
{
    return site_offset(from, to) > 0 ? 1 : 2;
}

/* Cycles from the start of a message until the receiver must select its source. */
static inline int32_t site_route(struct site from, struct site to)
{
    int per_column = 5 - 2 * to.side, lead = 29 - 16 * (from.side > to.side); /* with no branch */
    return abs(site_offset(from, to)) + 2 * (from.line - to.line) +
           per_column * (from.column - to.column) - lead;
}

#endif
