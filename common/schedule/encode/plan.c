/* Plans as bytes, and as snapshots. */
#include "common/schedule/encode/plan.h"

#include <stdlib.h>
#include <string.h>

#include "common/machine/geometry.h"
#include "common/machine/memory.h"
#include "common/snapshot/builder.h"

const struct plan_figures *plan_figures(const struct plan *plan)
{
    return &plan->figures;
}

void plan_set_figures(struct plan *plan, const struct plan_figures *figures)
{
    plan->figures = *figures;
}

void plan_free(struct plan *plan)
{
    free(plan);
}

const void *plan_bytes(const struct plan *plan, size_t *size)
{
    *size = plan_size(plan->message_count, plan->subset_size);
    return plan;
}

static bool subset_fits(const struct plan *plan, uint32_t index, const struct transfer *transfer)
{
    if (index >= plan->subset_size)
        return false;
    const uint16_t *subset = &plan_subsets(plan)[index];
    uint32_t count = subset[0];
    if (!count || count >= plan->subset_size - index)
        return false;
    for (uint32_t r = 1; r < count; r++)
        if (subset[r] >= subset[r + 1])
            return false;
    return subset[count] < transfer->destination_count;
}

/* R9: the encoder looks up the partner of the sender and of each receiver. */
static bool partners_exist(const struct plan *plan, const struct phase *phase,
                           const struct message *message)
{
    struct audience audience = message_audience(plan, phase, message);
    uint32_t last = phase->destination_tiles[audience_destination(audience, audience.count - 1)];
    return tile_partner(last) < phase->tile_count &&
           tile_partner(phase->transfers[message->transfer].source) < phase->tile_count;
}

static bool message_fits(const struct plan *plan, const struct phase *phase,
                         const struct message *message)
{
    if (message->transfer >= phase->transfer_count || message->start < 0 ||
        message->start > MAX_HORIZON)
        return false;
    const struct transfer *transfer = &phase->transfers[message->transfer];
    if (!message->words || message->offset + message->words > transfer->words)
        return false;
    if (message->form / 2 && !subset_fits(plan, message->form / 2, transfer))
        return false;
    return !(message->form & MESSAGE_PAIRED) ||
           (message->words % 2 == 0 && partners_exist(plan, phase, message));
}

static bool name_is_plain(const char *name)
{
    return memchr(name, '\0', STRATEGY_NAME_SIZE) &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-+")];
}

static bool check_plan(const struct plan *plan, const struct phase *phase, struct error *error)
{
    /* Far more than any search makes, and it keeps the encoder's memory in step with the phase. */
    uint64_t receives = 0, most = 0;
    for (uint32_t i = 0; i < phase->transfer_count; i++)
        most +=
            ((uint64_t)phase->transfers[i].words / 4 + 4) * phase->transfers[i].destination_count;
    for (uint32_t i = 0; i < plan->message_count; i++) {
        if (!message_fits(plan, phase, &plan->messages[i]))
            return error_set(error, ERROR_INPUT, "plan: message %u does not fit the phase", i);
        receives += message_audience(plan, phase, &plan->messages[i]).count;
        if (receives > most || receives > INT32_MAX)
            return error_set(error, ERROR_INPUT, "plan: too many messages for the phase");
    }
    if (!name_is_plain(plan->figures.strategy))
        return error_set(error, ERROR_INPUT, "plan: the strategy's name is damaged");
    return true;
}

static bool check_header(const void *bytes, size_t size, struct error *error)
{
    struct plan header;
    if (size < sizeof header)
        return error_set(error, ERROR_INPUT, "plan: cut short");
    memcpy(&header, bytes, sizeof header);
    if (header.format != PLAN_FORMAT)
        return error_set(error, ERROR_INPUT, "plan: format %u, not %d", header.format, PLAN_FORMAT);
    if (size != plan_size(header.message_count, header.subset_size))
        return error_set(error, ERROR_INPUT, "plan: its size is not what its header says");
    return true;
}

struct plan *plan_load(const void *bytes, size_t size, const struct phase *phase,
                       struct error *error)
{
    if (!check_header(bytes, size, error))
        return NULL;
    struct plan *plan = malloc(size);
    if (!plan) {
        error_no_memory(error);
        return NULL;
    }
    if (check_plan(memcpy(plan, bytes, size), phase, error))
        return plan;
    free(plan);
    return NULL;
}

static bool add_message(struct phase_builder *builder, const struct plan *plan,
                        const struct phase *phase, const struct message *message, uint32_t *sources,
                        struct error *error)
{
    const struct transfer *transfer = &phase->transfers[message->transfer];
    struct audience audience = message_audience(plan, phase, message);
    uint32_t skip = message->offset * (uint32_t)WORD_BYTES;
    struct destination destinations[MAX_TILES];
    for (uint32_t r = 0; r < audience.count; r++) {
        uint32_t d = audience_destination(audience, r);
        destinations[r] = (struct destination){phase->destination_tiles[d],
                                               phase->destination_addresses[d] + skip};
    }
    for (uint32_t i = 0; i < transfer->source_count; i++)
        sources[i] = phase_source_address(phase, transfer, i) + skip;
    struct transfer_spec spec = {
        .source = transfer->source,
        .words = message->words,
        .paired = message->form & MESSAGE_PAIRED,
        .source_count = transfer->source_count,
        .source_addresses = sources,
        .destination_count = audience.count,
        .destinations = destinations,
    };
    return phase_builder_add(builder, &spec, error);
}

static int by_list_order(const void *a, const void *b)
{
    const struct message *left = a, *right = b;
    if (left->transfer != right->transfer)
        return left->transfer < right->transfer ? -1 : 1;
    if (left->form != right->form)
        return left->form < right->form ? -1 : 1;
    return left->offset - right->offset;
}

/* Puts messages in list order, and undoes the cuts that only served the timing. */
static uint32_t rejoin(struct message *messages, uint32_t count)
{
    qsort(messages, count, sizeof *messages, by_list_order);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct message *last = &messages[kept ? kept - 1 : 0];
        if (kept && last->transfer == messages[i].transfer && last->form == messages[i].form &&
            last->offset + last->words == messages[i].offset)
            last->words = (uint16_t)(last->words + messages[i].words);
        else
            messages[kept++] = messages[i];
    }
    return kept;
}

static int by_origin(const void *a, const void *b, void *origins)
{
    const struct message *left = a, *right = b;
    const uint32_t *origin = origins;
    if (origin[left->transfer] != origin[right->transfer])
        return origin[left->transfer] < origin[right->transfer] ? -1 : 1;
    return by_list_order(a, b);
}

struct phase *plan_selected_phase(const struct plan *plan, const struct phase *phase,
                                  struct error *error)
{
    return plan_selected_list(plan, phase, NULL, error);
}

struct phase *plan_selected_list(const struct plan *plan, const struct phase *phase,
                                 const uint32_t *origins, struct error *error)
{
    struct phase_builder builder = {.tile_count = phase->tile_count};
    struct message *messages = malloc((plan->message_count + 1) * sizeof *messages);
    uint32_t *sources = malloc(phase->iterations * sizeof *sources), count = 0;
    bool added = messages && sources;
    if (added)
        count = rejoin(memcpy(messages, plan->messages, plan->message_count * sizeof *messages),
                       plan->message_count);
    else
        error_no_memory(error);
    if (added && origins)
        qsort_r(messages, count, sizeof *messages, by_origin, (void *)origins);
    for (uint32_t i = 0; added && i < count; i++)
        added = add_message(&builder, plan, phase, &messages[i], sources, error);
    free(messages);
    free(sources);
    if (added)
        return phase_builder_finish(&builder, error);
    phase_builder_clear(&builder);
    return NULL;
}
