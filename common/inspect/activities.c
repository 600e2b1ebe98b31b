#include "common/inspect/activities.h"

#include <stdlib.h>

#include "common/inspect/attribution.h"

const char *activity_kind_name(enum activity_kind kind)
{
    static const char *const names[] = {[ACTIVITY_SEND] = "Send",
                                        [ACTIVITY_RECEIVE] = "Receive",
                                        [ACTIVITY_PARTNER_BUSY] = "PartnerBusy"};
    return names[kind];
}

static struct activity *add_sends(const struct attribution *attribution, uint32_t sender,
                                  enum activity_kind kind, struct activity *next)
{
    const struct tile_timeline *timeline = &attribution->timeline->tiles[sender];
    for (uint32_t i = 0; i < timeline->send_count; i++) {
        const struct send *send = &timeline->sends[i];
        if (kind == ACTIVITY_SEND || send_paired(send))
            *next++ = (struct activity){
                .transfer = attribution->send_transfers[attribution->first_sends[sender] + i],
                .kind = kind,
                .start_cycle = send->start,
                .end_cycle = send->start + send->items,
                .memory_end_cycle = send->start + send->items,
                .address = send->address,
                .words = send_words(send),
            };
    }
    return next;
}

static struct activity *add_receives(const struct attribution *attribution, uint32_t tile,
                                     struct activity *next)
{
    const struct tile_timeline *timeline = &attribution->timeline->tiles[tile];
    for (uint32_t i = 0; i < timeline->receive_count; i++) {
        const struct receive *receive = &timeline->receives[i];
        *next++ = (struct activity){
            .transfer = attribution->receive_transfers[attribution->first_receives[tile] + i],
            .kind = ACTIVITY_RECEIVE,
            .start_cycle = receive->start,
            .end_cycle = receive->start + receive->items,
            .memory_end_cycle = receive->start + receive->items + SETTLE_CYCLES,
            .address = receive->address,
            .words = receive_words(receive),
        };
    }
    return next;
}

static int compare_activities(const void *left, const void *right)
{
    const struct activity *a = left, *b = right;
    if (a->start_cycle != b->start_cycle)
        return a->start_cycle < b->start_cycle ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

static void list_activities(const struct attribution *attribution, struct activities *activities)
{
    struct activity *next = activities->list;
    for (uint32_t tile = 0; tile < activities->tile_count; tile++) {
        struct activity *first = next;
        next = add_sends(attribution, tile, ACTIVITY_SEND, next);
        next = add_receives(attribution, tile, next);
        if (tile_partner(tile) < activities->tile_count)
            next = add_sends(attribution, tile_partner(tile), ACTIVITY_PARTNER_BUSY, next);
        qsort(first, (size_t)(next - first), sizeof *first, compare_activities);
        activities->starts[tile + 1] = (uint32_t)(next - activities->list);
    }
}

struct activities *activities_create(const struct phase *phase, const struct row_table *table,
                                     struct error *error)
{
    struct attribution *attribution = attribution_create(phase, table, error);
    if (!attribution)
        return NULL;
    uint32_t tiles = table->tile_count;
    size_t room = 2 * (size_t)attribution->first_sends[tiles] + attribution->first_receives[tiles];
    struct activities *activities = calloc(1, sizeof *activities);
    if (activities) {
        activities->tile_count = tiles;
        activities->starts = calloc(tiles + 1, sizeof *activities->starts);
        activities->list = malloc((room + 1) * sizeof *activities->list);
    }
    if (activities && activities->starts && activities->list) {
        list_activities(attribution, activities);
    } else {
        activities_free(activities);
        activities = NULL;
        error_no_memory(error);
    }
    attribution_free(attribution);
    return activities;
}

void activities_free(struct activities *activities)
{
    if (!activities)
        return;
    free(activities->starts);
    free(activities->list);
    free(activities);
}
