/* Turns a job's input into phases. Those that come one by one get the checks that a reader makes.
 */
#include "common/job/internal.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/snapshot/canonical.h"
#include "common/snapshot/reader.h"

enum {
    SLICE_MS = 2,
    PLAIN_STEP = 64 << 10,
    PACKED_STEP = 128, /* bytes of zstd, which can stand for megabytes of text */
};

int compare_phase_ids(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static bool refuse_mixture(struct error *error)
{
    return error_set(error, ERROR_INPUT, "a job takes a snapshot or single phases, not both");
}

static bool open_snapshot(struct job *job, struct error *error)
{
    struct source *source = &job->source;
    if (source->id_count > 0)
        return refuse_mixture(error);
    if (job->cache) {
        source->hasher = XXH3_createState();
        if (!source->hasher)
            return error_no_memory(error);
        XXH3_128bits_reset(source->hasher);
    }
    struct snapshot_options options = {.limits = &job->limits,
                                       .selected = job->options.phase_ids,
                                       .selected_count = job->options.phase_id_count,
                                       .cancel = &job->stopped,
                                       .sink = phase_task_add,
                                       .context = job};
    source->reader = snapshot_reader_create(&options, error);
    return source->reader != NULL;
}

bool source_take_bytes(struct job *job, const void *bytes, size_t *size, struct error *error)
{
    struct source *source = &job->source;
    if (!source->reader && !open_snapshot(job, error))
        return false;
    uint64_t due = clock_ns() + SLICE_MS * NS_PER_MS;
    size_t taken = 0;
    do {
        size_t step = snapshot_reader_compressed(source->reader) ? PACKED_STEP : PLAIN_STEP;
        if (step > *size - taken)
            step = *size - taken;
        if (!snapshot_reader_feed(source->reader, (const char *)bytes + taken, step, error))
            return false;
        taken += step;
    } while (taken < *size && clock_ns() < due);
    if (source->hasher)
        XXH3_128bits_update(source->hasher, bytes, taken);
    *size = taken;
    return true;
}

static bool within(uint64_t count, uint64_t limit, const char *what, struct error *error)
{
    return count <= limit ||
           error_set(error, ERROR_LIMIT, "more than %" PRIu64 " %s, the limit max-%s", limit, what,
                     what);
}

static bool note_phase(struct job *job, uint32_t id, const struct phase *phase, struct error *error)
{
    struct source *source = &job->source;
    if (source->reader)
        return refuse_mixture(error);
    if (job->options.phase_id_count > 0)
        return error_set(error, ERROR_INPUT, "phases can be selected only from a snapshot");
    if (source->id_count > 0 && phase->tile_count != source->tile_count)
        return error_set(error, ERROR_INPUT, "it has %u tiles, and the phases before it have %u",
                         phase->tile_count, source->tile_count);
    if (!ARRAY_RESERVE(source->ids, source->id_room, source->id_count + 1))
        return error_no_memory(error);
    source->ids[source->id_count++] = id;
    source->tile_count = phase->tile_count;
    source->transfers += phase->transfer_count;
    source->destinations += phase->destination_count;
    return within(source->id_count, job->limits.phases, "phases", error) &&
           within(source->transfers, job->limits.transfers, "transfers", error) &&
           within(source->destinations, job->limits.destinations, "destinations", error) &&
           within(phase->iterations, job->limits.iterations, "iterations", error);
}

bool source_take_phase(struct job *job, uint32_t id, struct phase *phase, struct error *error)
{
    if (note_phase(job, id, phase, error))
        return phase_task_add(job, id, phase, error);
    phase_release(phase);
    return error_prefix(error, "phase %u", id);
}

bool source_take_stored(struct job *job, uint32_t id, size_t total, struct cache_bytes part,
                        struct error *error)
{
    struct cache_bytes *stored = &job->source.stored;
    assert(part.size <= total - stored->size);
    if (!stored->data)
        stored->data = malloc(total);
    if (!stored->data)
        return error_no_memory(error);
    memcpy((char *)stored->data + stored->size, part.data, part.size);
    stored->size += part.size;
    if (stored->size < total)
        return true;
    struct phase *phase = phase_load(stored->data, total, &job->limits, error);
    free(stored->data);
    *stored = (struct cache_bytes){0};
    return phase ? source_take_phase(job, id, phase, error) : error_prefix(error, "phase %u", id);
}

size_t source_memory(const struct source *source)
{
    return source->reader ? snapshot_reader_memory(source->reader) : source->stored.size;
}

static bool end_phases(struct source *source, struct error *error)
{
    qsort(source->ids, source->id_count, sizeof *source->ids, compare_phase_ids);
    for (size_t i = 1; i < source->id_count; i++)
        if (source->ids[i] == source->ids[i - 1])
            return error_set(error, ERROR_INPUT, "phase %u is given twice", source->ids[i]);
    return true;
}

/* Only this task adds to the list of phases, and no other touches a label before all is read. */
static void copy_labels(struct job *job)
{
    for (struct phase_task *task = STAILQ_FIRST(&job->phases); task; task = STAILQ_NEXT(task, link))
        snprintf(task->label, sizeof task->label, "%s",
                 snapshot_reader_label(job->source.reader, task->id));
}

static bool end_snapshot(struct job *job, struct error *error)
{
    struct source *source = &job->source;
    if (!snapshot_reader_finish(source->reader, error))
        return false;
    copy_labels(job);
    source->tile_count = snapshot_reader_tile_count(source->reader);
    if (source->hasher) {
        XXH128_hash_t hash = XXH3_128bits_digest(source->hasher);
        source->file = (struct hash){hash.low64, hash.high64};
        source->file_hashed = true;
    }
    return true;
}

bool source_end(struct job *job, struct error *error)
{
    struct source *source = &job->source;
    assert(!source->stored.data);
    bool valid;
    if (source->id_count > 0)
        valid = end_phases(source, error);
    else
        valid = (source->reader || open_snapshot(job, error)) && end_snapshot(job, error);
    source_clear(source);
    return valid;
}

void source_clear(struct source *source)
{
    snapshot_reader_free(source->reader);
    XXH3_freeState(source->hasher);
    free(source->ids);
    free(source->stored.data);
    source->stored = (struct cache_bytes){0};
    source->reader = NULL;
    source->hasher = NULL;
    source->ids = NULL;
}
