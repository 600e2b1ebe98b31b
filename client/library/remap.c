/* Renumbering a job's tiles. */
#include "client/library/internal.h"

#include <string.h>

#include "common/analysis/remap.h"

static bool mark_pinned(const xsched_job *job, const uint32_t *tiles, size_t count, bool *pinned,
                        struct error *error)
{
    if (count > 0 && !tiles)
        return error_set(error, ERROR_INPUT, "the pinned tiles are NULL");
    for (size_t i = 0; i < count; i++) {
        if (tiles[i] >= job->builder.tile_count)
            return error_set(error, ERROR_INPUT, "tile %u is pinned, but there are only %u tiles",
                             tiles[i], job->builder.tile_count);
        pinned[tiles[i]] = true;
    }
    return true;
}

static bool find_map(xsched_job *job, const bool *pinned, struct tile_map *map)
{
    struct session_service jobs;
    if (!open_service(job, &jobs))
        return false;
    jobs.job.progress = NULL; /* these phases are not the ones that it counts */
    struct job_service service = session_service_of(&jobs);
    struct program program = {0};
    bool found = program_of_job(job, &program) && attach_scratch(job, &program) &&
                 remap_program(&service, &program, &job->options, pinned, map, &job->error);
    close_service(job, &jobs);
    program_clear(&program);
    return found;
}

static bool renumber_phases(xsched_job *job, const uint16_t *to)
{
    struct program program = {0}, mapped = {0};
    bool done =
        program_of_job(job, &program) && program_renumber(&program, to, &mapped, &job->error);
    for (size_t i = 0; done && i < job->phase_count; i++) {
        phase_release(job->phases[i].phase);
        job->phases[i].phase = phase_retain(mapped.phases[i].phase);
    }
    program_clear(&program);
    program_clear(&mapped);
    return done;
}

static void renumber_scratch(xsched_job *job, const uint16_t *to)
{
    if (job->scratch_count <= 1)
        return;
    struct scratch_range before[MAX_TILES];
    memcpy(before, job->scratch, job->scratch_count * sizeof *before);
    for (size_t tile = 0; tile < job->scratch_count; tile++)
        job->scratch[to[tile]] = before[tile];
}

static bool remap(xsched_job *job, const uint32_t *tiles, size_t count, xsched_tile_map *result)
{
    if (!result)
        return error_set(&job->error, ERROR_INPUT, "the tile map is NULL");
    bool pinned[MAX_TILES] = {false};
    struct tile_map map;
    if (!mark_pinned(job, tiles, count, pinned, &job->error) || !end_phase(job) ||
        !find_map(job, pinned, &map) || !renumber_phases(job, map.to))
        return false;
    renumber_scratch(job, map.to);
    result->cycles_before = map.cycles_before;
    result->cycles_after = map.cycles_after;
    for (uint32_t tile = 0; tile < MAX_TILES; tile++)
        result->tiles[tile] = tile < job->builder.tile_count ? map.to[tile] : tile;
    return true;
}

xsched_status xsched_remap(xsched_job *job, const uint32_t *pinned, size_t pinned_count,
                           xsched_tile_map *map)
{
    xsched_status status = check_open(job);
    return status == XSCHED_OK ? conclude(job, remap(job, pinned, pinned_count, map)) : status;
}
