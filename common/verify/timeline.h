/*
 * A table's rows, decoded into the messages that each tile sends and receives.
 *
 * A row says when its tile listens to whom and where the words go, so a pair of tiles can be
 * decoded without looking at any other. Linking then finds the send behind each receive.
 */
#ifndef XSCHED_VERIFY_TIMELINE_H
#define XSCHED_VERIFY_TIMELINE_H

#include "common/base/error.h"
#include "common/base/runner.h"
#include "common/machine/geometry.h"
#include "common/machine/memory.h"
#include "common/table/table.h"
#include "common/verify/decode.h"

#define NO_PATCH UINT32_MAX

struct send {
    uint32_t start;   /* S */
    uint32_t address; /* in the first iteration */
    uint32_t patch;   /* the table's patch of its `send` word, or NO_PATCH */
    uint16_t items;
    uint8_t sctl;
    atomic_uchar listeners; /* once linked: 0, 1, or more for several receivers or pairs */
};

struct receive {
    uint32_t start; /* P */
    uint32_t address;
    uint32_t send; /* once linked: among the source's sends */
    uint16_t source;
    uint16_t items : 15;
    uint16_t paired : 1;
};

/* Both lists are in order of start. An idle tile is all zeros, its site too. */
struct tile_timeline {
    struct send *sends;
    struct receive *receives;
    uint32_t send_count, receive_count;
    struct site site;
    uint32_t read_elements; /* a bit for each that a send touches, in any iteration */

    /* For each slot of 2^slot_bits cycles, and one more: how many sends start before it. */
    uint32_t *slots; /* in the same block as `sends` */
    uint32_t slot_bits, slot_count;
};

struct timeline {
    const struct row_table *table; /* borrowed */
    uint64_t send_count;
    /* By tile: how many more sends had the right number of listeners once it was linked. */
    int32_t satisfied[MAX_TILES];
    struct tile_timeline tiles[];
};

/* Fails on any broken rule that a pair of rows shows by itself. */
struct timeline *timeline_decode(const struct row_table *table, const struct runner *runner,
                                 struct error *error);
void timeline_free(struct timeline *timeline); /* accepts NULL */

/* Links one tile's receives (R2, R3). Different tiles may be linked at once. */
bool timeline_link(struct timeline *timeline, uint32_t tile, struct error *error);

/* Once every tile is linked: each message has the receivers it claims (R2). */
bool timeline_check_listeners(const struct timeline *timeline, struct error *error);

static inline bool send_paired(const struct send *send)
{
    return send->sctl & SCTL_PAIRED;
}

static inline uint32_t send_item_bytes(const struct send *send)
{
    return send_paired(send) ? 2 * WORD_BYTES : WORD_BYTES;
}

static inline uint32_t send_words(const struct send *send)
{
    return (uint32_t)send->items << send_paired(send);
}

static inline uint32_t receive_words(const struct receive *receive)
{
    return (uint32_t)receive->items << receive->paired;
}

/* How many iterations it takes to see every address of a send. */
static inline uint32_t send_iterations(const struct row_table *table, const struct send *send)
{
    return send->patch == NO_PATCH ? 1 : table->iterations;
}

static inline uint32_t send_address(const struct row_table *table, const struct send *send,
                                    uint32_t iteration)
{
    if (send->patch == NO_PATCH)
        return send->address;
    uint32_t word = table->patch_values[(size_t)send->patch * table->iterations + iteration];
    return decode_item(word) * send_item_bytes(send);
}

/* A bit for each element that a send touches in any iteration. */
static inline uint32_t send_elements(const struct row_table *table, const struct send *send)
{
    uint32_t elements = 0;
    for (uint32_t i = 0; i < send_iterations(table, send); i++)
        elements |= memory_elements(send_address(table, send, i), send_words(send));
    return elements;
}

static inline const struct send *receive_send(const struct timeline *timeline,
                                              const struct receive *receive)
{
    return &timeline->tiles[receive->source].sends[receive->send];
}

static inline bool memory_holds(uint64_t address, uint32_t words)
{
    return address >= MEMORY_START && address + (uint64_t)words * WORD_BYTES <= MEMORY_END;
}

#endif
