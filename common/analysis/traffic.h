/* Who hears what in a phase, in the few terms that decide what pairing (R9) could gain. */
#ifndef XSCHED_ANALYSIS_TRAFFIC_H
#define XSCHED_ANALYSIS_TRAFFIC_H

#include "common/base/work.h"
#include "common/snapshot/phase.h"

/* Arrays by tile have room for a multiple of this, so that loops over them vectorize. */
enum { TILE_BLOCK = 8 };

static inline uint32_t padded_tiles(uint32_t tile_count)
{
    return (tile_count + TILE_BLOCK - 1) & ~(TILE_BLOCK - 1U);
}

struct listener {
    uint32_t index; /* in a club's list, of a tile; in a tile's list, of a club */
    float words;    /* what the tile hears of the club's words: all but those that it sends */
};

/* Multicasts that go to the same tiles, give or take their own source, which is a member too. */
struct club {
    float words;
    struct listener *members;
    uint32_t member_count;
};

struct traffic {
    float *received, *sent; /* words, by tile */
    float least_cycles;     /* of the busiest port, were every tile to have its ideal partner */

    struct club *clubs;
    uint32_t *club_starts; /* tile t is in memberships[club_starts[t]] up to the next start */
    struct listener *memberships;
};

/* The most words that any tile sends or receives. */
uint64_t busiest_port_words(const struct phase *phase);

/* With scratch memory, a message to one tile can be paired too. */
struct traffic traffic_measure(struct work *work, const struct phase *phase, bool scratch);

/*
 * Adds to shared[b], for every other tile b, the pairable words that both it and this tile receive.
 * Returns how many additions that took.
 */
uint32_t traffic_add_shared(const struct traffic *traffic, uint32_t tile, float *shared);

/* The same for one pair. */
float traffic_shared(const struct traffic *traffic, uint32_t a, uint32_t b);

/* The club that the tile hears most of, or NONE. It goes by a member, so neighbours sort together.
 */
uint32_t traffic_main_club(const struct traffic *traffic, uint32_t tile);

#endif
