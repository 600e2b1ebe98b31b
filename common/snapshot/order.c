/*
 * The order is by source, then first destination, then the address there. No two independent
 * transfers agree in the last two, so there are no ties. It keeps the transfers between two tiles
 * together and in the order of their writes, which needs the fewest pointers (R4). Nothing can come
 * between the transfers of a series, so it is whole series that are sorted.
 */
#include "common/snapshot/order.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/quad.h"
#include "common/base/sort.h"
#include "common/machine/geometry.h"
#include "common/snapshot/builder.h"
#include "common/snapshot/overlap.h"
#include "common/snapshot/scratch.h"
#include "common/snapshot/transform.h"

enum { ADDRESS_BITS = 20 };
enum { PART_SIZE = 1 << 16 }; /* about the destinations that one task copies */

_Static_assert(offsetof(struct transfer, first_source) == 0 &&
                   offsetof(struct transfer, first_destination) == sizeof(uint32_t),
               "copy_part moves both with one addition");

/* Where some series start: among the sorted ones, and in the arrays of the sorted phase. */
struct ordered_part {
    uint32_t series, transfer, source, destination;
};

struct ordering {
    const struct phase *phase;
    struct series_list series;
    bool independent;
    struct transfer_series *sorted;
    LIST(struct ordered_part) parts; /* and one more, which is the end */
    struct phase *result;            /* NULL if the list keeps its order */
    bool wants_origins;
    uint32_t *origins;
};

/* Where a transfer goes among those of its source, by its first destination. */
static uint32_t rank_of(const struct phase *phase, uint32_t d)
{
    return (uint32_t)phase->destination_tiles[d] << ADDRESS_BITS | phase->destination_addresses[d];
}

static bool is_sorted(const struct phase *phase)
{
    uint64_t last = 0;
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        const struct transfer *transfer = &phase->transfers[i];
        uint64_t key =
            (uint64_t)transfer->source << 32 | rank_of(phase, transfer->first_destination);
        if (key < last)
            return false;
        last = key;
    }
    return true;
}

static void sort_series(struct work *work, struct ordering *ordering)
{
    const struct phase *phase = ordering->phase;
    const struct transfer_series *items = ordering->series.items;
    uint32_t count = ordering->series.count;
    uint32_t *ends = ZEROED(work, uint32_t, phase->tile_count + 1), most = 0;
    for (uint32_t i = 0; i < count; i++)
        most = max_u32(most, ++ends[items[i].source]);
    counts_to_starts(ends, phase->tile_count);
    uint64_t *order = NEW(work, uint64_t, count), *spare = NEW(work, uint64_t, most);
    for (uint32_t i = 0; i < count; i++)
        order[ends[items[i].source]++] =
            (uint64_t)rank_of(phase, items[i].first_destination) << 32 | i;
    for (uint32_t tile = 0, start = 0; tile < phase->tile_count; start = ends[tile++])
        sort_by_high_bits(order + start, spare, ends[tile] - start, 32);
    ordering->sorted = KEEP(work, struct transfer_series, count);
    for (uint32_t i = 0; i < count; i++)
        ordering->sorted[i] = items[(uint32_t)order[i]];
}

/* Few phases have dependencies, so the sort does not wait to hear. */
static void check_or_sort(struct work *work, void *argument, size_t index)
{
    struct ordering *ordering = argument;
    if (index == 0)
        ordering->independent = phase_is_independent(work, ordering->phase, ordering->series);
    else
        sort_series(work, ordering);
}

static void pass_series(struct ordered_part *at, const struct phase *phase,
                        struct transfer_series series)
{
    at->series++;
    at->transfer += series.count;
    at->source += series.count > 1 ? series.count : phase->transfers[series.first].source_count;
    at->destination += series.count * series.destination_count;
}

static void copy_part(void *argument, size_t index)
{
    const struct ordering *ordering = argument;
    const struct phase *from = ordering->phase, *to = ordering->result;
    struct ordered_part next = ordering->parts.items[index];
    while (next.series < ordering->parts.items[index + 1].series) {
        struct ordered_part at = next;
        struct transfer_series series = ordering->sorted[at.series];
        pass_series(&next, from, series);
        const struct transfer *transfers = &from->transfers[series.first];
        uint32_t s = transfers->first_source, d = transfers->first_destination;
        quad shift = {at.source - s, at.destination - d};
        for (uint32_t i = 0; i < series.count; i++)
            quad_store(&to->transfers[at.transfer + i], quad_load(&transfers[i]) + shift);
        memcpy(&to->source_addresses[at.source], &from->source_addresses[s],
               (next.source - at.source) * sizeof(uint32_t));
        memcpy(&to->destination_tiles[at.destination], &from->destination_tiles[d],
               (next.destination - at.destination) * sizeof(uint16_t));
        memcpy(&to->destination_addresses[at.destination], &from->destination_addresses[d],
               (next.destination - at.destination) * sizeof(uint32_t));
    }
}

static void copy_sorted(struct work *work, struct ordering *ordering)
{
    struct ordered_part at = {0};
    for (uint32_t due = 0; at.series < ordering->series.count;) {
        if (at.destination >= due) {
            *APPEND(work, ordering->parts) = at;
            due = at.destination + PART_SIZE;
        }
        pass_series(&at, ordering->phase, ordering->sorted[at.series]);
    }
    *APPEND(work, ordering->parts) = at;
    ordering->result = phase_allocate_like(ordering->phase);
    if (!ordering->result)
        work_out_of_memory(work);
    ordering->result->known_independent = true;
    runner_for_each(work->runner, ordering->parts.count - 1, copy_part, ordering);
}

static uint32_t piece_count(const struct transfer *transfer)
{
    return (transfer->words + MAX_ITEMS - 1U) / MAX_ITEMS;
}

/* No transfer writes what it reads, so its pieces do as it does. */
static bool add_pieces(const void *context, struct transfer_copy *copy, struct error *error)
{
    (void)context;
    return transfer_copy_add_pieces(copy, MAX_ITEMS, copy->spec.destination_count, error);
}

/* Takes over the reference, and passes on a NULL. */
static struct phase *cut_long_transfers(struct phase *phase, struct error *error)
{
    if (!phase || phase->longest <= MAX_ITEMS)
        return phase;
    struct phase *cut = phase_rewrite(phase, add_pieces, NULL, error);
    phase_release(phase);
    return cut;
}

static uint32_t *add_origins(uint32_t *next, const struct phase *phase, uint32_t first,
                             uint32_t count)
{
    for (uint32_t origin = first; origin < first + count; origin++)
        for (uint32_t k = 0; k < piece_count(&phase->transfers[origin]); k++)
            *next++ = origin;
    return next;
}

static void list_origins(struct work *work, struct ordering *ordering)
{
    const struct phase *phase = ordering->phase;
    size_t count = 0;
    for (uint32_t i = 0; i < phase->transfer_count; i++)
        count += piece_count(&phase->transfers[i]);
    uint32_t *next = ordering->origins = calloc(count + 1, sizeof *next);
    if (!next)
        work_out_of_memory(work);
    if (!ordering->result)
        add_origins(next, phase, 0, phase->transfer_count);
    for (uint32_t i = 0; ordering->result && i < ordering->series.count; i++)
        next = add_origins(next, phase, ordering->sorted[i].first, ordering->sorted[i].count);
}

static void put_in_order(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct ordering *ordering = argument;
    if (!is_sorted(ordering->phase)) {
        ordering->series = phase_series(work, ordering->phase);
        work_spread(work, 2, check_or_sort, ordering);
        if (ordering->independent)
            copy_sorted(work, ordering);
    }
    if (ordering->wants_origins)
        list_origins(work, ordering);
}

struct phase *phase_canonical_order_on(struct phase *phase, uint32_t **origins,
                                       const struct runner *runner, struct error *error)
{
    struct ordering ordering = {.phase = phase, .wants_origins = origins};
    if (!work_run(runner, put_in_order, &ordering, NULL, error)) {
        phase_release(ordering.result);
        return NULL;
    }
    struct phase *result =
        cut_long_transfers(ordering.result ? ordering.result : phase_retain(phase), error);
    if (result != phase)
        result = phase_inherit_scratch(result, phase, error);
    if (result && origins)
        *origins = ordering.origins;
    else
        free(ordering.origins);
    return result;
}

struct phase *phase_canonical_order(struct phase *phase, uint32_t **origins, struct error *error)
{
    return phase_canonical_order_on(phase, origins, &(struct runner){0}, error);
}
