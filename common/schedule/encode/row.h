/* Turns what one tile sends and receives into the words of its row. */
#ifndef XSCHED_SCHEDULE_ENCODE_ROW_H
#define XSCHED_SCHEDULE_ENCODE_ROW_H

#include "common/base/work.h"
#include "common/schedule/encode/plan.h"

struct row_send {
    int32_t start;
    uint32_t item; /* the first one's address, divided by its size */
    uint32_t transfer;
    uint16_t items;
    uint16_t sctl;
};

struct row_receive {
    int32_t select;  /* X */
    uint32_t target; /* the pointer, plus the enum mode << TARGET_MODE_SHIFT */
    uint16_t items;
    uint16_t mux;
};

enum { TARGET_MODE_SHIFT = 24 };

/* Both lists are in the order of time. */
struct row_traffic {
    const struct row_send *sends;
    const struct row_receive *receives;
    uint32_t send_count, receive_count;
    bool receives_paired; /* any of them */
    int32_t lag;
    int32_t lent_until;     /* the end of the last loan of the tile's lane */
    uint32_t incoming_base; /* pointers are relative to it */
};

/* A word that holds a source address which changes between iterations. */
struct row_patch {
    uint32_t offset, transfer;
};

/* Rows are appended to it one after another. Zero it, then set `work` and `phase`. */
struct row_writer {
    struct work *work;
    const struct phase *phase;
    uint32_t *words;
    size_t word_count;
    LIST(struct row_patch) patches;
    struct row_control *controls;
};

/* Makes room for the rows of these tiles. */
void row_writer_reserve(struct row_writer *writer, const struct row_traffic *tiles, uint32_t count);

/* Returns how many cycles the row lasts, or -1 if these messages cannot be put in a row. */
int32_t row_write(struct row_writer *writer, const struct row_traffic *traffic);

/* Each tile's words under a plan, or 0 where its row cannot be written. */
uint32_t *measure_rows(struct work *work, const struct plan *plan, const struct phase *phase);

#endif
