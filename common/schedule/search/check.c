/* plan_check: whether a plan from elsewhere is one that these options could have given. */
#include "common/schedule/encode/plan.h"
#include "common/schedule/problem/variants.h"
#include "common/schedule/timing/lengths.h"

struct plan_review {
    struct plan *plan;
    const struct shape *shape;
    const struct schedule_options *options;
};

static _Noreturn void refuse(struct work *work, const struct message *message, const char *fault)
{
    error_set(work->error, ERROR_INPUT, "plan: transfer %u %s", message->transfer, fault);
    work_abandon(work);
}

/* The message's whole transfer, at the message's width. */
static struct stream whole_transfer(const struct problem *problem, const struct message *message,
                                    struct receiver *receivers)
{
    const struct phase *phase = problem->shape->phase;
    const struct transfer *transfer = &phase->transfers[message->transfer];
    struct stream stream = {.receivers = receivers,
                            .receiver_count = transfer->destination_count,
                            .source = transfer->source,
                            .paired = message->form & MESSAGE_PAIRED};
    stream.items = (int32_t)transfer->words >> stream.paired;
    for (uint32_t r = 0; r < stream.receiver_count; r++) {
        receivers[r].tile = phase->destination_tiles[transfer->first_destination + r];
        receiver_locate(&receivers[r], problem->sites, stream.source, stream.paired);
    }
    return stream;
}

/* Only R5 and R6 may cut a transfer, on a tile that may or may not have needed to be strict. */
static void check_whole(struct work *work, const struct plan *plan, const struct problem *problem)
{
    const struct phase *phase = problem->shape->phase;
    struct receiver *receivers = NEW(work, struct receiver, phase->tile_count);
    bool *strict = NEW(work, bool, phase->tile_count);
    for (uint32_t tile = 0; tile < phase->tile_count; tile++)
        strict[tile] = true;
    for (const struct message *m = plan->messages; m < plan->messages + plan->message_count; m++) {
        if (m->form / 2)
            refuse(work, m, "is split by receivers, which --keep-transfers forbids");
        if (m->words == phase->transfers[m->transfer].words)
            continue;
        struct stream stream = whole_transfer(problem, m, receivers);
        if (!stream.items || legal_length(&stream, stream.items, strict) == stream.items)
            refuse(work, m, "is cut, which --keep-transfers forbids");
    }
}

static void check_widths(struct work *work, const struct plan *plan, const struct phase *phase)
{
    for (const struct message *m = plan->messages; m < plan->messages + plan->message_count; m++)
        if ((m->form & MESSAGE_PAIRED) != phase->transfers[m->transfer].paired)
            refuse(work, m, "has another width, which needs --select-widths");
}

static void review(struct work *work, void *argument, size_t index)
{
    (void)index;
    const struct plan_review *review = argument;
    struct plan_figures *figures = &review->plan->figures;
    if (!review->options->select_widths)
        check_widths(work, review->plan, review->shape->phase);
    struct variants variants = list_variants(work, review->shape, review->options);
    if (review->options->keep_transfers)
        check_whole(work, review->plan, variants.given);
    set_bounds(&variants, review->options, figures);
    figures->initial_horizon = max_u32(figures->initial_horizon, figures->lower_bound);
}

bool plan_check(struct plan *plan, const struct shape *shape,
                const struct schedule_options *options, const struct runner *runner,
                struct error *error)
{
    return work_run(runner, review, &(struct plan_review){plan, shape, options}, NULL, error);
}
