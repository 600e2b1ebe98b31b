#include "common/snapshot/transform.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/machine/memory.h"
#include "common/snapshot/scratch.h"

static bool rewrite_all(const struct phase *phase, transfer_rewriter *rewriter, const void *context,
                        struct transfer_copy *copy, struct error *error)
{
    for (copy->index = 0; copy->index < phase->transfer_count; copy->index++) {
        copy->spec = phase_transfer_spec(phase, copy->index, copy->destinations);
        memcpy(copy->sources, copy->spec.source_addresses,
               copy->spec.source_count * sizeof *copy->sources);
        copy->spec.source_addresses = copy->sources;
        if (!rewriter(context, copy, error))
            return false;
    }
    return true;
}

struct phase *phase_rewrite(const struct phase *phase, transfer_rewriter *rewriter,
                            const void *context, struct error *error)
{
    struct transfer_copy copy = {.builder.tile_count = phase->tile_count,
                                 .sources = calloc(phase->iterations, sizeof *copy.sources)};
    if (!copy.sources) {
        error_no_memory(error);
        return NULL;
    }
    bool ok = rewrite_all(phase, rewriter, context, &copy, error);
    free(copy.sources);
    if (ok)
        return phase_inherit_scratch(phase_builder_finish(&copy.builder, error), phase, error);
    phase_builder_clear(&copy.builder);
    return NULL;
}

/* Moves the sources, and the first so many destinations. */
static void advance(struct transfer_copy *copy, size_t destination_count, uint32_t bytes)
{
    for (size_t i = 0; i < copy->spec.source_count; i++)
        copy->sources[i] += bytes;
    for (size_t i = 0; i < destination_count; i++)
        copy->destinations[i].address += bytes;
}

bool transfer_copy_add_pieces(struct transfer_copy *copy, uint32_t most_words,
                              size_t moving_destinations, struct error *error)
{
    uint32_t left = copy->spec.words;
    assert(most_words > 0 && (left <= most_words || most_words % 2 == 0));
    for (uint32_t pieces = (left + most_words - 1) / most_words; pieces > 0; pieces--) {
        uint32_t share = (left + pieces - 1) / pieces;
        copy->spec.words = min_u32(share + share % 2, left);
        if (!transfer_copy_add(copy, error))
            return false;
        advance(copy, moving_destinations, copy->spec.words * WORD_BYTES);
        left -= copy->spec.words;
    }
    return true;
}

static bool add_first_iteration(const void *context, struct transfer_copy *copy,
                                struct error *error)
{
    (void)context;
    copy->spec.source_count = 1;
    return transfer_copy_add(copy, error);
}

struct phase *phase_first_iteration(const struct phase *phase, struct error *error)
{
    return phase_rewrite(phase, add_first_iteration, NULL, error);
}

static bool add_moved(const void *shift, struct transfer_copy *copy, struct error *error)
{
    advance(copy, copy->spec.destination_count, *(const uint32_t *)shift);
    return transfer_copy_add(copy, error);
}

struct phase *phase_relocate(const struct phase *phase, int64_t bytes, struct error *error)
{
    struct phase *moved = NULL;
    if (bytes < -MEMORY_END || bytes > MEMORY_END)
        error_set(error, ERROR_INPUT, "every address is out of range");
    else
        moved = phase_rewrite(phase, add_moved, &(uint32_t){(uint32_t)bytes}, error);
    if (moved && !phase_avoids_scratch(moved, error)) {
        phase_release(moved);
        moved = NULL;
    }
    if (!moved && error->kind == ERROR_INPUT)
        error_prefix(error, "moved by %" PRId64 " bytes", bytes);
    return moved;
}
