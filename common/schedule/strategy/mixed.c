/*
 * The mixed strategy, for a shuffle among multicasts. The multicasts go first, as families, while
 * their receivers are still in step. The unicasts then fill in behind them as an open shop.
 */
#include "common/schedule/strategy/strategy.h"
#include "common/schedule/timing/ports.h"

/* Some of a component's streams, as a component of their own. */
struct part {
    struct component component;
    uint32_t *numbers; /* of each stream, in the whole */
    struct draft draft;
};

static struct part take_part(struct work *work, const struct component *whole, bool unicasts)
{
    struct stream *streams = NEW(work, struct stream, whole->stream_count);
    struct part part = {*whole, NEW(work, uint32_t, whole->stream_count), {.steps = 0}};
    part.component.streams = streams;
    part.component.stream_count = part.component.receive_count = 0;
    for (uint32_t s = 0; s < whole->stream_count; s++) {
        const struct stream *stream = &whole->streams[s];
        if (is_plain_unicast(stream) != unicasts)
            continue;
        part.numbers[part.component.stream_count] = s;
        streams[part.component.stream_count++] = *stream;
        part.component.receive_count += stream->piece_count * stream->receiver_count;
    }
    return part;
}

/* Where a draft that cuts no piece leaves the ports. */
static struct ports ports_after(struct work *work, const struct shape *shape,
                                const struct part *part)
{
    struct ports ports = ports_for_component(work, shape, &part->component);
    uint32_t *sent = ZEROED(work, uint32_t, part->component.stream_count);
    for (uint32_t i = 0; i < part->draft.runs.count; i++) {
        struct run run = part->draft.runs.items[i];
        const struct stream *stream = &part->component.streams[run.stream];
        while (run.items > 0) {
            const struct piece *piece = &stream->pieces[sent[run.stream]++];
            ports_append(&ports, stream, piece);
            run.items -= piece_items(stream, piece);
        }
    }
    return ports;
}

static void add_part(struct work *work, struct draft *draft, const struct part *part)
{
    for (uint32_t i = 0; i < part->draft.runs.count; i++)
        draft_add(work, draft, part->numbers[part->draft.runs.items[i].stream],
                  part->draft.runs.items[i].items);
    draft->horizon = max_i32(draft->horizon, part->draft.horizon);
    draft->words += part->draft.words;
    draft->steps += part->draft.steps;
}

static void run_mixed(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    struct part wide = take_part(work, attempt->component, false);
    struct attempt next = *attempt;
    next.component = &wide.component;
    strategy_families.run(work, &next, &wide.draft);
    add_part(work, draft, &wide);
    if (draft->horizon > attempt->limit)
        return;

    struct part narrow = take_part(work, attempt->component, true);
    struct ports ports = ports_after(work, attempt->problem->shape, &wide);
    next.component = &narrow.component;
    next.after = &ports;
    next.tuning =
        (struct tuning){.word_price = attempt->tuning.word_price / 2, .reach = SHOP_REACH};
    strategy_open_shop.run(work, &next, &narrow.draft);
    add_part(work, draft, &narrow);
}

static bool suits(const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    return !component->dependent && component->multicast && component->unicast_count;
}

const struct strategy strategy_mixed = {
    .name = "mixed",
    .run = run_mixed,
    .suits = suits,
    .usual = {.word_price = 2, .reach = PLANNER_REACH},
    .seeded = true,
};
