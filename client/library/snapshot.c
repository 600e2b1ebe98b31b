/* Snapshots into a job, and out of one. */
#include "client/library/internal.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "client/channel/input.h"
#include "common/snapshot/reader.h"
#include "common/snapshot/writer.h"
#include "proto/job_messages.h"

static bool adopt_tile_count(xsched_job *job, uint32_t tile_count, struct error *error)
{
    if (job->phase_count == 0)
        job->builder.tile_count = tile_count;
    return job->builder.tile_count == tile_count ||
           error_set(error, ERROR_INPUT, "the snapshot has %u tiles, but the job's phases have %u",
                     tile_count, job->builder.tile_count);
}

static bool take_phase(void *job, uint32_t id, struct phase *phase, struct error *error)
{
    if (adopt_tile_count(job, phase->tile_count, error))
        return append_phase(job, id, phase, error);
    phase_release(phase);
    return false;
}

static struct snapshot_options reading_into(xsched_job *job)
{
    return (struct snapshot_options){
        .cancel = &job->cancel.asked, .sink = take_phase, .context = job};
}

static bool load_file(xsched_job *job, const char *path, struct error *error)
{
    if (!path)
        return error_set(error, ERROR_INPUT, "the snapshot's path is NULL");
    const char *file = strcmp(path, "-") == 0 ? "./-" : path; /* never the host's stdin */
    struct snapshot_options options = reading_into(job);
    uint32_t tile_count;
    bool loaded = input_read_snapshot(file, &options, &tile_count, error) &&
                  adopt_tile_count(job, tile_count, error);
    return loaded || error_prefix(error, "%s", path);
}

xsched_status xsched_job_load_file(xsched_job *job, const char *path)
{
    xsched_status status = check_open(job);
    if (status != XSCHED_OK)
        return status;
    return conclude(job, end_phase(job) && load_file(job, path, &job->error));
}

static bool load_memory(xsched_job *job, const void *bytes, size_t size, struct error *error)
{
    if (size > 0 && !bytes)
        return error_set(error, ERROR_INPUT, "the snapshot's bytes are NULL");
    FILE *stream = fmemopen((void *)bytes, size, "r");
    if (!stream)
        return error_set(error, ERROR_SYSTEM, "%m");
    struct snapshot_options options = reading_into(job);
    uint32_t tile_count;
    bool loaded = snapshot_read_file(stream, &options, &tile_count, error) &&
                  adopt_tile_count(job, tile_count, error);
    fclose(stream);
    return loaded;
}

xsched_status xsched_job_load_memory(xsched_job *job, const void *bytes, size_t size)
{
    xsched_status status = check_open(job);
    if (status != XSCHED_OK)
        return status;
    return conclude(job, end_phase(job) && load_memory(job, bytes, size, &job->error));
}

static json_t *scratch_to_json(const xsched_job *job)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < job->scratch_count; i++) {
        const struct scratch_range *range = &job->scratch[i];
        json_t *pair = json_pack("[II]", (json_int_t)range->address, (json_int_t)range->bytes);
        if (json_array_append_new(list, pair) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

/* What a bug report needs beside the transfers. From malloc, or NULL. */
static char *describe_options(const xsched_job *job)
{
    json_t *object = options_to_json(&job->options);
    if (job->max_table_bytes)
        object = object_with(object, "maxTableBytes", json_integer(job->max_table_bytes));
    if (job->scratch_count)
        object = object_with(object, "tileScratch", scratch_to_json(job));
    char *text = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    return text;
}

/* Returns 0 or an errno. */
static int write_file(const xsched_job *job, const char *options, const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return errno;
    struct snapshot_writer writer = snapshot_write_begin(file, 4, job->builder.tile_count);
    for (size_t i = 0; i < job->phase_count; i++) {
        const struct program_phase *own = &job->phases[i];
        snapshot_write_phase(&writer, own->id, own->phase ? own->phase : &job->builder.draft);
    }
    snapshot_write_end_with(&writer, "job_options", options);
    int cause = ferror(file) ? errno : 0;
    return fclose(file) == 0 ? cause : errno;
}

xsched_status xsched_job_write_file(const xsched_job *job, const char *path)
{
    if (!path)
        return XSCHED_INVALID;
    char *options = job ? describe_options(job) : NULL;
    if (!options)
        return XSCHED_NO_MEMORY;

    /* The path may be a pipe with no reader, and the library promises to raise no SIGPIPE. */
    sigset_t pipe_signal, before;
    sigemptyset(&pipe_signal);
    sigaddset(&pipe_signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);
    int cause = write_file(job, options, path);
    if (cause == EPIPE)
        sigtimedwait(&pipe_signal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    free(options);
    errno = cause;
    return cause ? XSCHED_SYSTEM : XSCHED_OK;
}
