#include "tests/support/phases.h"

#include <check.h>
#include <stdlib.h>

#include "common/base/array.h"

bool phase_list_add(void *list, uint32_t id, struct phase *phase, struct error *error)
{
    struct phase_list *phases = list;
    if (!ARRAY_RESERVE(phases->items, phases->room, phases->count + 1))
        return error_no_memory(error);
    phases->items[phases->count++] = (struct listed_phase){id, phase};
    return true;
}

void phase_list_clear(struct phase_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        phase_release(list->items[i].phase);
    free(list->items);
    *list = (struct phase_list){0};
}

void assert_same_phases(const struct phase_list *a, const struct phase_list *b)
{
    ck_assert_uint_eq(a->count, b->count);
    for (size_t i = 0; i < a->count; i++) {
        ck_assert_uint_eq(a->items[i].id, b->items[i].id);
        ck_assert(hash_equal(phase_hash(a->items[i].phase), phase_hash(b->items[i].phase)));
    }
}

struct phase_list generated_phases(struct workload_options options)
{
    struct phase_list list = {0};
    struct error error;
    ck_assert_msg(workload_generate(&options, phase_list_add, &list, &error),
                  "%s on %u tiles, seed %u: %s", options.name, options.tile_count,
                  (unsigned)options.seed, error.message);
    return list;
}

void add_unicast(struct phase_builder *builder, uint32_t source, uint32_t source_address,
                 uint32_t tile, uint32_t address, uint32_t words)
{
    const struct destination destination = {tile, address};
    const struct transfer_spec spec = {source, words, false, 1, 1, &source_address, &destination};
    struct error error;
    ck_assert_msg(phase_builder_add(builder, &spec, &error), "%s", error.message);
}

struct phase *finished_phase(struct phase_builder *builder)
{
    struct error error;
    struct phase *phase = phase_builder_finish(builder, &error);
    ck_assert_msg(phase, "%s", error.message);
    return phase;
}
