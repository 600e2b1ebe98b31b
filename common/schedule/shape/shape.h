/*
 * What the search may know of a phase. Beyond this and the lists of tiles and lengths, it may only
 * ask whether one write starts where another stopped, and, with select_widths, whether the
 * addresses of a transfer to a whole pair are 8-byte aligned. shape_hash covers exactly that much.
 */
#ifndef XSCHED_SCHEDULE_SHAPE_SHAPE_H
#define XSCHED_SCHEDULE_SHAPE_SHAPE_H

#include "common/base/work.h"
#include "common/machine/memory.h"
#include "common/schedule/schedule.h"

enum { SPAN_WORD_BITS = 13 };

/* One transfer's read or write of one tile's memory. */
struct access {
    uint32_t span; /* word address, then SPAN_WORD_BITS of length */
    uint32_t transfer;
};

/* Tile t has items[starts[t]] up to items[starts[t + 1]], in list order. */
struct accesses {
    uint32_t *starts;
    struct access *items;
};

struct shape {
    struct arena arena;
    const struct phase *phase;
    struct {
        uint32_t *starts; /* by tile, and one more: how many writes go to the tiles before it */
    } writes;

    /* R7. By tile, the elements that are both read and written. Only these appear below. */
    uint32_t *contested;
    uint32_t *read_elements;  /* by transfer; NULL if nothing is contested */
    uint32_t *write_elements; /* by destination; likewise */

    /* R11. Transfer i must precede followers[follower_starts[i]] and on. NULL if none must. */
    uint32_t *follower_starts, *followers;
    bool *dependent; /* by transfer: it precedes or follows another */
};

static inline uint32_t access_start(struct access access)
{
    return access.span >> SPAN_WORD_BITS;
}

static inline uint32_t access_end(struct access access)
{
    return access_start(access) + access.span % (1U << SPAN_WORD_BITS);
}

struct access_range {
    const struct access *next, *end;
};

static inline struct access_range tile_accesses(const struct accesses *accesses, uint32_t tile)
{
    if (!accesses->items)
        return (struct access_range){0};
    return (struct access_range){accesses->items + accesses->starts[tile],
                                 accesses->items + accesses->starts[tile + 1]};
}

/* Word addresses. */
struct stretch {
    uint32_t start, end;
};

/* Takes the next access, and all that follow on from it with no gap. */
static inline struct stretch take_stretch(struct access_range *range)
{
    struct stretch stretch = {access_start(*range->next), access_end(*range->next)};
    while (++range->next != range->end && access_start(*range->next) == stretch.end)
        stretch.end = access_end(*range->next);
    return stretch;
}

/* R12: whether the source address changes between iterations. */
static inline bool transfer_is_patched(const struct phase *phase, const struct transfer *transfer)
{
    const uint32_t *addresses = &phase->source_addresses[transfer->first_source];
    for (uint32_t i = 1; i < transfer->source_count; i++)
        if (addresses[i] != addresses[0])
            return true;
    return false;
}

/* In scratch memory of the work. */
struct accesses gather_writes(struct work *work, const struct shape *shape);

/* `reads` need only hold those that touch a contested element. */
void find_dependencies(struct work *work, struct shape *shape, const struct accesses *all_writes,
                       const struct accesses *reads);

#endif
