/* A job's phases, from the caller's transfers or columns. */
#include "client/library/internal.h"

#include <assert.h>

#include "common/base/array.h"
#include "common/machine/geometry.h"

static_assert(XSCHED_MAX_TILES == MAX_TILES, "the header states the machine's size");

struct program_phase *open_phase(const xsched_job *job)
{
    struct program_phase *last = job->phase_count ? &job->phases[job->phase_count - 1] : NULL;
    return last && !last->phase ? last : NULL;
}

bool end_phase(xsched_job *job)
{
    struct program_phase *open = open_phase(job);
    if (!open)
        return true;
    open->phase = phase_builder_finish(&job->builder, &job->error);
    return open->phase || error_prefix(&job->error, "phase %u", open->id);
}

bool append_phase(xsched_job *job, uint32_t id, struct phase *phase, struct error *error)
{
    if (!ARRAY_RESERVE(job->phases, job->phase_room, job->phase_count + 1)) {
        phase_release(phase);
        return error_no_memory(error);
    }
    job->phases[job->phase_count++] = (struct program_phase){.id = id, .phase = phase};
    return true;
}

xsched_status xsched_job_begin_phase(xsched_job *job, uint32_t id)
{
    xsched_status status = check_open(job);
    if (status != XSCHED_OK)
        return status;
    return conclude(job, end_phase(job) && append_phase(job, id, NULL, &job->error));
}

static bool refuse_transfer(xsched_job *job, const char *fault)
{
    return error_set(&job->error, ERROR_INPUT, "transfer %u: %s", job->builder.draft.transfer_count,
                     fault);
}

/* Checks what the builder cannot see for itself, and makes room for the destinations. */
static bool prepare_transfer(xsched_job *job, uint32_t width, size_t destination_count)
{
    if (width > XSCHED_PAIRED64)
        return refuse_transfer(job, "its width is unknown");
    if (destination_count > job->builder.tile_count)
        return refuse_transfer(job, "it has more destinations than there are tiles");
    return ARRAY_RESERVE(job->destinations, job->destination_room, destination_count) ||
           error_no_memory(&job->error);
}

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

static xsched_status check_adding(xsched_job *job)
{
    xsched_status status = check_open(job);
    if (status == XSCHED_OK && !open_phase(job))
        return conclude(job, error_set(&job->error, ERROR_INPUT, "no phase has been begun"));
    return status;
}

static xsched_status conclude_adding(xsched_job *job, bool added)
{
    return conclude(job, added || error_prefix(&job->error, "phase %u", open_phase(job)->id));
}

xsched_status xsched_job_add_transfers(xsched_job *job, const xsched_transfer *transfers,
                                       size_t count)
{
    xsched_status status = check_adding(job);
    if (status != XSCHED_OK)
        return status;
    if (count > 0 && !transfers)
        return conclude(job, error_set(&job->error, ERROR_INPUT, "the transfers are NULL"));
    bool added = true;
    for (size_t i = 0; added && i < count; i++)
        added = add_transfer(job, &transfers[i]);
    return conclude_adding(job, added);
}

struct list_part {
    size_t first, end;
};

/* Transfer `index`'s part of a list, which must lie inside it. */
static bool find_part(const uint32_t *starts, size_t index, size_t length, struct list_part *part)
{
    part->first = starts ? starts[index] : index;
    part->end = starts ? starts[index + 1] : index + 1;
    return part->first <= part->end && part->end <= length;
}

static bool add_from_columns(xsched_job *job, const xsched_columns *columns, size_t index)
{
    struct list_part from, to;
    if (!find_part(columns->source_address_starts, index, columns->source_address_count, &from))
        return refuse_transfer(job, "its source addresses are not within their column");
    if (!find_part(columns->destination_starts, index, columns->destination_count, &to))
        return refuse_transfer(job, "its destinations are not within their columns");
    uint32_t width = columns->widths ? columns->widths[index] : XSCHED_WORD32;
    if (!prepare_transfer(job, width, to.end - to.first))
        return false;
    for (size_t i = to.first; i < to.end; i++)
        job->destinations[i - to.first] =
            (struct destination){columns->destination_tiles[i], columns->destination_addresses[i]};
    struct transfer_spec spec = {.source = columns->sources[index],
                                 .words = columns->words[index],
                                 .paired = width == XSCHED_PAIRED64,
                                 .source_count = from.end - from.first,
                                 .destination_count = to.end - to.first,
                                 .source_addresses = columns->source_addresses + from.first,
                                 .destinations = job->destinations};
    return phase_builder_add(&job->builder, &spec, &job->error);
}

/* Entries that no transfer takes mean that the starts were forgotten, or belong to other lists. */
static bool check_length(const uint32_t *starts, size_t count, size_t length, const char *things,
                         struct error *error)
{
    size_t taken = starts ? starts[count] : count;
    return taken == length ||
           error_set(error, ERROR_INPUT, "the columns hold %zu %s, but their transfers take %zu",
                     length, things, taken);
}

static bool check_columns(const xsched_columns *columns, struct error *error)
{
    if (!columns)
        return error_set(error, ERROR_INPUT, "the columns are NULL");
    size_t count = columns->count;
    if (count > 0 && !(columns->sources && columns->words && columns->source_addresses &&
                       columns->destination_tiles && columns->destination_addresses))
        return error_set(error, ERROR_INPUT, "a column is NULL");
    return check_length(columns->source_address_starts, count, columns->source_address_count,
                        "source addresses", error) &&
           check_length(columns->destination_starts, count, columns->destination_count,
                        "destinations", error);
}

xsched_status xsched_job_add_columns(xsched_job *job, const xsched_columns *columns)
{
    xsched_status status = check_adding(job);
    if (status != XSCHED_OK)
        return status;
    bool added = check_columns(columns, &job->error);
    for (size_t i = 0; added && i < columns->count; i++)
        added = add_from_columns(job, columns, i);
    return conclude_adding(job, added);
}

bool program_of_job(xsched_job *job, struct program *program)
{
    program->tile_count = job->builder.tile_count;
    for (size_t i = 0; i < job->phase_count; i++) {
        const struct program_phase *own = &job->phases[i];
        if (!program_add(program, own->id, phase_retain(own->phase), &job->error))
            return false;
    }
    return true;
}

uint32_t xsched_job_tile_count(const xsched_job *job)
{
    return job ? job->builder.tile_count : 0;
}

size_t xsched_job_phase_count(const xsched_job *job)
{
    return job ? job->phase_count : 0;
}
