/* The steps by which timeline_decode turns a pair of rows into sends and receives. */
#ifndef XSCHED_VERIFY_ROW_H
#define XSCHED_VERIFY_ROW_H

#include "common/verify/timeline.h"

struct control {
    uint32_t cycle;
    uint32_t value;
    bool shared; /* set by a sendpicp, so in one cycle with another */
};

/* In order of cycle. */
struct controls {
    struct control *list;
    uint32_t count;
};

/* The cycles [X, X + n) for which a tile's mux selects a source. */
struct selection {
    uint32_t start;
    uint16_t source, items;
    uint32_t format; /* the direction of a paired message, and 0 for any other */
};

/* A row that is being decoded. Each list has room for an entry per word of the row. */
struct row {
    const struct row_table *table;
    uint32_t tile;
    uint32_t cycles;
    bool sends_paired;
    struct tile_timeline *timeline;
    struct controls muxes, pointers, formats;
    struct selection *selections;
    uint32_t selection_count, paired_selection_count;
    uint32_t written_from, written_to; /* the addresses between which all its writes lie */
};

/* Room for `count` sends and `spare` more. Once they are filled in and counted, index them. */
bool timeline_allocate_sends(struct tile_timeline *timeline, size_t count, size_t spare);
void timeline_index_sends(struct tile_timeline *timeline);

/* Reads the words: gives the cycles, the controls and the sends (R1, R2, R5, R6, R12). */
bool row_read(struct row *row, struct error *error);

/* Turns mux controls into selections (R3, R9). */
bool row_select(struct row *row, struct error *error);

/* Turns both tiles' selections into this one's receives (R4, R6, R9, R10). */
bool row_receive(struct row *row, const struct row *partner, struct error *error);

/* Checks the messages against each other and the row's length (R7, R8, R9). */
bool row_check_ports(const struct row *row, const struct row *partner, struct error *error);

#endif
