/*
 * Rows and phases written by hand, with no help from the scheduler. A sketch puts each send and
 * control on the cycle that it is told to, whether or not the rules allow that.
 */
#ifndef XSCHED_TESTS_SKETCH_H
#define XSCHED_TESTS_SKETCH_H

#include "common/machine/instruction.h"
#include "common/snapshot/builder.h"
#include "common/table/table.h"

enum { SKETCH_TILES = 8, SKETCH_CYCLES = 8192, SKETCH_WORDS = 1024 };

struct sketch_send {
    uint32_t items, sctl;
    uint32_t address, second_address; /* the second, if not 0, makes a patch */
};

/* By cycle. A control is stored plus 1, so that 0 is none. */
struct sketch_row {
    struct sketch_send sends[SKETCH_CYCLES];
    uint32_t muxes[SKETCH_CYCLES], pics[SKETCH_CYCLES];
    uint32_t cycles;
};

struct sketch {
    struct phase_builder builder;
    struct sketch_row rows[SKETCH_TILES];
};

/* A copy between tiles, as a transfer or as a message. */
struct copy {
    uint32_t source, from, second_from;
    uint32_t receivers; /* a bit for each tile */
    uint32_t to, words;
    bool paired;
};

struct sketch *sketch_create(uint32_t tile_count); /* release it with free() */

void sketch_transfer(struct sketch *sketch, struct copy copy);
void sketch_message(struct sketch *sketch, uint32_t start, struct copy copy);
void sketch_both(struct sketch *sketch, uint32_t start, struct copy copy);

void sketch_mux(struct sketch *sketch, uint32_t tile, uint32_t cycle, uint32_t mux);
void sketch_pic(struct sketch *sketch, uint32_t tile, uint32_t cycle, uint32_t pic);

/* X and P of a message that starts at `start`, at one of its receivers. */
uint32_t sketch_select_cycle(struct copy copy, uint32_t start, uint32_t tile);
uint32_t sketch_write_cycle(struct copy copy, uint32_t start, uint32_t tile);

struct phase *sketch_phase(struct sketch *sketch);

/* NULL if no instructions could put a control where the sketch has one. */
struct row_table *sketch_table(const struct sketch *sketch);

#endif
