/* What the transfers read so far need of a schema version and a tile count that may come later. */
#ifndef XSCHED_SNAPSHOT_NEEDS_H
#define XSCHED_SNAPSHOT_NEEDS_H

#include "common/snapshot/transfer_json.h"

struct transfer_place {
    size_t phase; /* an index, not an id */
    uint32_t transfer;
};

/* Each need, with the first transfer that had it. A zeroed one needs nothing. */
struct needs {
    unsigned spellings;
    struct transfer_place spelling_places[SPELLING_COUNT];
    uint32_t highest_tile;
    struct transfer_place highest_tile_place;
};

void needs_add_spellings(struct needs *needs, unsigned spellings, struct transfer_place place);
void needs_add_tiles(struct needs *needs, const struct transfer_spec *spec,
                     struct transfer_place place);

/* Where a need is not met, sets the cause and returns its place. Otherwise NULL. */
const struct transfer_place *needs_find_unmet(const struct needs *needs, uint32_t version,
                                              uint32_t tile_count, struct error *error);

#endif
