/* Where in tile memory a program's transfers lie, and where there is room for something else. */
#ifndef XSCHED_ANALYSIS_MEMORY_USE_H
#define XSCHED_ANALYSIS_MEMORY_USE_H

#include "common/analysis/program.h"

struct byte_range {
    uint32_t address, bytes;
};

/* Up to this many bytes, in whole elements that no transfer touches on any tile. It may be empty.
 */
struct byte_range untouched_range(const struct program *program, uint32_t most_bytes);

/* Every source address within `from` moves along with that range. */
struct buffer_move {
    struct byte_range from;
    uint32_t to;
};

/*
 * Finds the buffer that is read from the element which a tile's sends and receives contest most
 * (R7), and a place for it in elements that the phase does not touch. False if either is lacking.
 */
bool find_buffer_move(const struct phase *phase, struct buffer_move *move);

/* A new reference. */
struct phase *phase_move_buffer(const struct phase *phase, struct buffer_move move,
                                struct error *error);

#endif
