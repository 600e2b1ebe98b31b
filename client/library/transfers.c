/* Transfers into the open phase, from a list of xsched_transfer. */
#include "client/library/internal.h"

static bool add_transfer(xsched_job *job, const xsched_transfer *transfer)
{
    if (transfer->source_address_count > 0 && !transfer->source_addresses)
        return refuse_transfer(job, "its source addresses are NULL");
    if (transfer->destination_count > 0 && !transfer->destinations)
        return refuse_transfer(job, "its destinations are NULL");
    if (!prepare_transfer(job, transfer->width, transfer->destination_count))
        return false;
    for (uint32_t i = 0; i < transfer->destination_count; i++)
        job->destinations[i] =
            (struct destination){transfer->destinations[i].tile, transfer->destinations[i].address};
    struct transfer_spec spec = {.source = transfer->source,
                                 .words = transfer->words,
                                 .paired = transfer->width == XSCHED_PAIRED64,
                                 .source_count = transfer->source_address_count,
                                 .destination_count = transfer->destination_count,
                                 .source_addresses = transfer->source_addresses,
                                 .destinations = job->destinations};
    return phase_builder_add(&job->builder, &spec, &job->error);
}

static bool add_if_unicast(struct unicast_cursor *cursor, const xsched_transfer *transfer)
{
    if (transfer->width != XSCHED_WORD32 || transfer->source_address_count != 1 ||
        transfer->destination_count != 1 || !transfer->source_addresses || !transfer->destinations)
        return false;
    const xsched_destination *to = transfer->destinations;
    return unicast_add(cursor, (struct unicast){.source = transfer->source,
                                                .source_address = *transfer->source_addresses,
                                                .words = transfer->words,
                                                .to = {to->tile, to->address}});
}

/* The commonest kind has a quicker way in. Returns how many of the first transfers took it. */
static size_t add_unicasts(struct phase_builder *builder, const xsched_transfer *transfers,
                           size_t count)
{
    struct unicast_cursor cursor = phase_builder_open_unicasts(builder, count);
    while (cursor.count < cursor.room && add_if_unicast(&cursor, &transfers[cursor.count]))
        continue;
    phase_builder_close_unicasts(builder, cursor);
    return cursor.count;
}

xsched_status xsched_job_add_transfers(xsched_job *job, const xsched_transfer *transfers,
                                       size_t count)
{
    xsched_status status = check_adding(job);
    if (status != XSCHED_OK)
        return status;
    if (count > 0 && !transfers)
        return conclude(job, error_set(&job->error, ERROR_INPUT, "the transfers are NULL"));
    phase_builder_reserve(&job->builder, count);
    bool added = true;
    for (size_t i = 0; added && i < count; i++) {
        i += add_unicasts(&job->builder, &transfers[i], count - i);
        added = i == count || add_transfer(job, &transfers[i]);
    }
    return conclude_adding(job, added);
}
