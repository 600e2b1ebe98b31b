#include "client/report/report_memory.h"

#include <stdlib.h>

#include "client/report/packed.h"
#include "common/machine/geometry.h"

/* In the order of MEMORY_COLUMNS in data.js: an entry for each active tile of each phase. */
enum memory_column { USE_PHASE, USE_TILE, USE_SHARED, USE_UNSHARED, USE_PATCHES, USE_COLUMNS };

/* What a row costs depends on the phases before it, so it is read off the sum. */
static bool add_phase(struct packed_column *columns, struct footprint_sum *sum, uint32_t index,
                      const struct footprint *footprint, struct error *error)
{
    struct table_bytes before[MAX_TILES];
    for (size_t i = 0; i < footprint->row_count; i++)
        before[i] = footprint_sum_tile(sum, footprint->rows[i].tile);
    if (!footprint_sum_add(sum, footprint, error))
        return false;
    for (size_t i = 0; i < footprint->row_count; i++) {
        struct table_bytes after = footprint_sum_tile(sum, footprint->rows[i].tile);
        column_put(&columns[USE_PHASE], index);
        column_put(&columns[USE_TILE], footprint->rows[i].tile);
        column_put(&columns[USE_SHARED], (uint32_t)(after.shared - before[i].shared));
        column_put(&columns[USE_UNSHARED], (uint32_t)(after.unshared - before[i].unshared));
        column_put(&columns[USE_PATCHES], (uint32_t)(after.patches - before[i].patches));
    }
    return true;
}

void *report_memory(struct footprint_sum *sum, const struct job_outcome *outcome, size_t *size,
                    struct error *error)
{
    struct packed_column columns[USE_COLUMNS] = {0};
    bool added = true;
    for (uint32_t i = 0; added && i < outcome->figures.phase_count; i++) {
        struct footprint *footprint = footprint_measure(outcome->phases[i].table, error);
        added = footprint && add_phase(columns, sum, i, footprint, error);
        free(footprint);
    }
    void *bytes = columns_join(columns, USE_COLUMNS, size, error);
    if (added)
        return bytes;
    free(bytes);
    return NULL;
}
