#include "common/inspect/dump.h"

#include <inttypes.h>

#include "common/inspect/activities.h"
#include "common/inspect/disassemble.h"

bool dump_tile(FILE *out, uint64_t phase_id, const struct phase *phase,
               const struct row_table *table, uint32_t tile, struct error *error)
{
    if (tile >= table->tile_count)
        return error_set(error, ERROR_INPUT, "there is no tile %u: the snapshot has %u tiles", tile,
                         table->tile_count);
    struct activities *activities = activities_create(phase, table, error);
    if (!activities)
        return false;
    for (uint32_t i = activities->starts[tile]; i < activities->starts[tile + 1]; i++) {
        const struct activity *activity = &activities->list[i];
        fprintf(out,
                "phase=%" PRIu64 " logicalTile=%u transfer=%u %s cycles=%u..%u memoryEnd=%u "
                "address=0x%x words=%u\n",
                phase_id, tile, activity->transfer, activity_kind_name(activity->kind),
                activity->start_cycle, activity->end_cycle, activity->memory_end_cycle,
                activity->address, activity->words);
    }
    activities_free(activities);
    fprintf(out, "phase=%" PRIu64 " logicalTile=%u\n", phase_id, tile);
    disassemble_row(out, table, tile);
    return true;
}
