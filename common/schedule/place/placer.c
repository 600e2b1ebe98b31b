#include "common/schedule/place/placer.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"

static struct plan *resize_plan(struct placer *placer, size_t messages, uint32_t subset_size)
{
    struct plan *plan = NULL;
    size_t size = plan_size((uint32_t)messages, subset_size);
    if (messages <= UINT32_MAX)
        plan = *placer->plan ? realloc(*placer->plan, size) : block_allocate(size);
    if (!plan) {
        error_no_memory(placer->work->error);
        work_abandon(placer->work);
    }
    placer->end = plan->messages + messages;
    return *placer->plan = plan;
}

void placer_begin_plan(struct placer *placer, struct plan **plan, size_t room)
{
    free(*plan);
    *plan = NULL;
    placer->plan = plan;
    placer->next = resize_plan(placer, room, 0)->messages;
}

void placer_grow_plan(struct placer *placer)
{
    size_t count = (size_t)(placer->next - (*placer->plan)->messages);
    placer->next = resize_plan(placer, count + count / 4 + 8, 0)->messages + count;
}

void placer_finish_plan(struct placer *placer)
{
    uint32_t count = (uint32_t)(placer->next - (*placer->plan)->messages);
    uint32_t subsets = placer->subsets.count;
    struct plan *plan = resize_plan(placer, count, subsets);
    *plan = (struct plan){.format = PLAN_FORMAT, .message_count = count, .subset_size = subsets};
    if (subsets)
        memcpy(&plan->messages[count], placer->subsets.items, subsets * sizeof(uint16_t));
}

uint32_t placer_form(struct placer *placer, const struct stream *stream)
{
    uint32_t form = stream->paired ? MESSAGE_PAIRED : 0;
    if (!stream->partial)
        return form;
    if (!placer->subsets.count)
        *APPEND(placer->work, placer->subsets) = 0; /* index 0 is taken */
    form += 2 * placer->subsets.count;
    *APPEND(placer->work, placer->subsets) = stream->receiver_count;
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        *APPEND(placer->work, placer->subsets) = stream->receivers[r].rank;
    return form;
}
