/*
 * What the cache keeps of a whole file: the problem of each selected phase, and the figures that
 * would take the phases to work out again. A record is a hit only while all its problems are.
 */
#include "common/job/internal.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/hash_parts.h"

/* It is part of the key, so a record of another version is simply never found. */
enum { RECORD_VERSION = 1 };

struct record_entry {
    struct hash phase;
    uint32_t id, transfers, destinations, estimated_row_bytes;
    uint32_t first_equal; /* the index of the first entry with this phase */
    uint32_t reserved;
};

struct record {
    struct job_figures figures;
    struct record_entry entries[];
};

static size_t record_size(uint32_t phase_count)
{
    return sizeof(struct record) + phase_count * sizeof(struct record_entry);
}

static struct cache_key file_key(const struct job_options *options, struct hash file)
{
    struct cache_key key = cache_key_of(file, &options->schedule);
    uint64_t parts[] = {
        RECORD_VERSION,
        key.options,
        options->first_iteration_only,
        hash_part(options->phase_ids, options->phase_id_count * sizeof(uint32_t)).low,
    };
    key.options = HASH_OF_PARTS(parts).low;
    return key;
}

bool file_record_make(struct job *job)
{
    const struct job_outcome *outcome = job->outcome;
    size_t size = record_size(outcome->figures.phase_count);
    struct record *record = malloc(size);
    if (!record)
        return false;
    record->figures = outcome->figures;
    uint32_t index = 0;
    for (const struct phase_task *work = STAILQ_FIRST(&job->works); work;
         work = STAILQ_NEXT(work, link), index++)
        record->entries[index] = (struct record_entry){
            .phase = work->hash,
            .id = work->id,
            .transfers = work->transfers,
            .destinations = work->destinations,
            .estimated_row_bytes = outcome->phases[index].figures.estimated_row_bytes,
            .first_equal = (work->equal ? work->equal : work)->first_use - 1,
        };
    job->file_key = file_key(&job->options, job->source.file);
    job->file_write = (struct cache_write){.file = &job->file_key, .record = {record, size}};
    return true;
}

static bool find_entry(const struct job *job, const struct record_entry *entry,
                       struct phase_result *result)
{
    const struct job_cache *cache = job->cache;
    struct cache_key key = cache_key_of(entry->phase, &job->options.schedule);
    if (job->stopped || !cache->find_problem(cache->context, &key, &result->figures.solution))
        return false;
    if (job->options.want_tables)
        result->table = cache->find_table(cache->context, result->figures.solution.table);
    return result->table || !job->options.want_tables;
}

static bool recall_phase(const struct job *job, const struct record_entry *entry,
                         struct phase_result *results, uint32_t index)
{
    uint64_t start = clock_ns();
    struct phase_result *result = &results[index];
    result->figures = (struct phase_figures){.id = entry->id,
                                             .transfers = entry->transfers,
                                             .destinations = entry->destinations,
                                             .estimated_row_bytes = entry->estimated_row_bytes,
                                             .origin = ORIGIN_LOCAL};
    if (entry->first_equal < index) {
        const struct phase_result *equal = &results[entry->first_equal];
        result->figures.solution = equal->figures.solution;
        result->table = equal->table ? table_retain(equal->table) : NULL;
    } else if (!find_entry(job, entry, result)) {
        return false;
    }
    figures_set_shared(&result->figures, clock_ns() - start);
    return true;
}

static struct job_outcome *recall_file(const struct job *job, struct cache_bytes bytes)
{
    const struct record *record = bytes.data;
    if (bytes.size < sizeof *record || bytes.size != record_size(record->figures.phase_count))
        return NULL;
    struct job_outcome *outcome = job_outcome_create(record->figures);
    for (uint32_t i = 0; outcome && i < record->figures.phase_count; i++)
        if (!recall_phase(job, &record->entries[i], outcome->phases, i)) {
            job_outcome_free(outcome);
            return NULL;
        }
    return outcome;
}

struct job_outcome *file_record_find(const struct job *job, struct hash file)
{
    struct cache_key key = file_key(&job->options, file);
    struct cache_bytes bytes;
    if (!job->cache->find_file(job->cache->context, &key, &bytes))
        return NULL;
    struct job_outcome *outcome = recall_file(job, bytes);
    free(bytes.data);
    return outcome;
}
