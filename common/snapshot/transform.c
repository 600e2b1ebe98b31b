#include "common/snapshot/transform.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/machine/geometry.h"
#include "common/machine/memory.h"
#include "common/snapshot/builder.h"
#include "common/snapshot/scratch.h"

/* `sources` has room for `iterations` addresses. */
static bool add_moved(struct phase_builder *builder, const struct phase *phase, uint32_t index,
                      uint32_t iterations, uint32_t shift, uint32_t *sources, struct error *error)
{
    struct destination destinations[MAX_TILES];
    struct transfer_spec spec = phase_transfer_spec(phase, index, destinations);
    if (spec.source_count > iterations)
        spec.source_count = iterations;
    for (size_t i = 0; i < spec.source_count; i++)
        sources[i] = spec.source_addresses[i] + shift;
    spec.source_addresses = sources;
    for (size_t i = 0; i < spec.destination_count; i++)
        destinations[i].address += shift;
    return phase_builder_add(builder, &spec, error);
}

static struct phase *rebuild(const struct phase *phase, uint32_t iterations, uint32_t shift,
                             struct error *error)
{
    struct phase_builder builder = {.tile_count = phase->tile_count};
    uint32_t *sources = calloc(iterations, sizeof *sources);
    if (!sources) {
        error_no_memory(error);
        return NULL;
    }
    bool ok = true;
    for (uint32_t i = 0; ok && i < phase->transfer_count; i++)
        ok = add_moved(&builder, phase, i, iterations, shift, sources, error);
    free(sources);
    if (ok)
        return phase_inherit_scratch(phase_builder_finish(&builder, error), phase, error);
    phase_builder_clear(&builder);
    return NULL;
}

struct phase *phase_first_iteration(const struct phase *phase, struct error *error)
{
    return rebuild(phase, 1, 0, error);
}

struct phase *phase_relocate(const struct phase *phase, int64_t bytes, struct error *error)
{
    struct phase *moved = NULL;
    if (bytes < -MEMORY_END || bytes > MEMORY_END)
        error_set(error, ERROR_INPUT, "every address is out of range");
    else
        moved = rebuild(phase, phase->iterations, (uint32_t)bytes, error);
    if (moved && !phase_avoids_scratch(moved, error)) {
        phase_release(moved);
        moved = NULL;
    }
    if (!moved && error->kind == ERROR_INPUT)
        error_prefix(error, "moved by %" PRId64 " bytes", bytes);
    return moved;
}
