/* The textbook patterns of parallel programs, each as one phase. */
#ifndef XSCHED_SNAPSHOT_COLLECTIVES_H
#define XSCHED_SNAPSHOT_COLLECTIVES_H

#include "common/base/error.h"
#include "common/snapshot/phase.h"

struct collective_options {
    const char *name;    /* of an entry in `collectives` */
    uint32_t tile_count; /* 2 or more; 0 for MAX_TILES */
    uint32_t group;      /* neighbouring tiles that act together; 0 for the usual number */
    uint32_t words;      /* in a block; 0 for the usual number */
    bool in_place;       /* a tile reads and writes one buffer, so R7 keeps the two apart in time */
    uint64_t seed;
};

struct collective_draft;

struct collective {
    const char *name;
    uint32_t usual_group, usual_words;
    void (*add_transfers)(struct collective_draft *draft, uint32_t tile);
};

extern const struct collective collectives[];               /* ends with a NULL name */
const struct collective *collective_find(const char *name); /* NULL if there is none */

/* An ERROR_INPUT if the blocks do not fit in a tile. */
struct phase *collective_generate(const struct collective_options *options, struct error *error);

#endif
