/* A phase of a rows file, as its lists were read, before anything says that they fit together. */
#ifndef XSCHED_ROWS_DRAFT_H
#define XSCHED_ROWS_DRAFT_H

#include "common/base/error.h"
#include "common/table/table.h"

struct column {
    uint32_t *values;
    size_t count, room;
    bool present; /* its key was in the file */
};

enum {
    DRAFT_ROW_ENDS, /* these five have an entry for each tile */
    DRAFT_TILE_CYCLES,
    DRAFT_ACTIVE,
    DRAFT_BASES,
    DRAFT_PATCH_ENDS,
    DRAFT_WORDS,
    DRAFT_PATCH_OFFSETS,
    DRAFT_PATCH_VALUES,
    DRAFT_COLUMNS,
};

struct table_draft {
    struct column columns[DRAFT_COLUMNS];
    uint32_t horizon;
    uint32_t iterations; /* 0 until the first patch */
};

bool draft_append(struct table_draft *draft, unsigned column, uint32_t value, struct error *error);
struct row_table *draft_to_table(const struct table_draft *draft, uint32_t tile_count,
                                 struct error *error);
void draft_clear(struct table_draft *draft);

#endif
