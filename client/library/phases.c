/* A job's list of phases, and the one that is being built. */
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

bool refuse_transfer(xsched_job *job, const char *fault)
{
    return error_set(&job->error, ERROR_INPUT, "transfer %u: %s", job->builder.draft.transfer_count,
                     fault);
}

bool prepare_transfer(xsched_job *job, uint32_t width, size_t destination_count)
{
    if (width > XSCHED_PAIRED64)
        return refuse_transfer(job, "its width is unknown");
    if (destination_count > job->builder.tile_count)
        return refuse_transfer(job, "it has more destinations than there are tiles");
    return ARRAY_RESERVE(job->destinations, job->destination_room, destination_count) ||
           error_no_memory(&job->error);
}

xsched_status check_adding(xsched_job *job)
{
    xsched_status status = check_open(job);
    if (status == XSCHED_OK && !open_phase(job))
        return conclude(job, error_set(&job->error, ERROR_INPUT, "no phase has been begun"));
    return status;
}

xsched_status conclude_adding(xsched_job *job, bool added)
{
    return conclude(job, added || error_prefix(&job->error, "phase %u", open_phase(job)->id));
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
