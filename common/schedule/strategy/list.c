/* The list strategy: the streams in list order, each whole. It is all that a lone stream needs. */
#include "common/schedule/strategy/strategy.h"
#include "common/schedule/timing/ports.h"

static void run_list(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    const struct component *component = attempt->component;
    struct ports ports = ports_for_component(work, attempt->problem->shape, component);
    for (uint32_t s = 0; s < component->stream_count; s++) {
        const struct stream *stream = &component->streams[s];
        work_poll(work);
        for (uint32_t i = 0; i < stream->piece_count && ports.horizon <= attempt->limit; i++)
            ports_append(&ports, stream, &stream->pieces[i]);
        draft_add(work, draft, s, stream->items);
    }
    draft->horizon = ports.horizon;
    draft->words = ports.words;
    draft->steps = component->receive_count;
}

const struct strategy strategy_list = {.name = "list", .run = run_list};
