/*
 * The quick proof of R11, for phases whose order cannot matter: no word is written twice, and none
 * is both read and written. It is then enough that each word comes from the right place.
 */
#ifndef XSCHED_VERIFY_MATCH_H
#define XSCHED_VERIFY_MATCH_H

#include "common/base/util.h"
#include "common/snapshot/phase.h"
#include "common/verify/timeline.h"

enum { MAX_MATCH_WORDS = (1 << 14) - 1 }; /* in a transfer */

enum { MATCH_LISTS = 4 }; /* that match_tile keeps, each as long as the longer side */

/* The phase's writes, by tile. */
struct match {
    const struct phase *phase;
    const struct timeline *timeline;
    uint32_t *starts;
    uint64_t *writes;
};

/* The caller then sets the timeline. */
bool match_init(struct match *match, const struct phase *phase);
void match_destroy(struct match *match);

/* The items of `spare` that match_tile needs. A tile that needs none matches. */
static inline size_t match_room(const struct match *match, uint32_t tile)
{
    return MATCH_LISTS * (size_t)max_u32(match->timeline->tiles[tile].receive_count,
                                         match->starts[tile + 1] - match->starts[tile]);
}

/*
 * R11 holds if this is true of every tile. False proves nothing: the phase may have dependencies,
 * or the rows may relay. The tile must be linked. Different tiles may be matched at once.
 */
bool match_tile(const struct match *match, uint32_t tile, uint64_t *spare);

#endif
