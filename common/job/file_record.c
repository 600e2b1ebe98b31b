/*
 * What the cache keeps of a whole file: the problem of each selected phase, and the figures that
 * would take the phases to work out again. A record is a hit only while all its problems are.
 */
#include "common/job/internal.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/job/records.h"

bool file_record_make(struct job *job)
{
    const struct job_outcome *outcome = job->outcome;
    size_t size = file_record_size(outcome->figures.phase_count);
    void *record = malloc(size);
    if (!record)
        return false;
    file_figures_store(&outcome->figures, record);
    uint32_t index = 0;
    for (struct phase_task *task = STAILQ_FIRST(&job->phases); task;
         task = STAILQ_NEXT(task, link), index++) {
        struct file_entry entry = {
            .phase = answer_holder(task)->hash,
            .id = task->id,
            .transfers = task->transfers,
            .destinations = task->destinations,
            .estimated_row_bytes = outcome->phases[index].figures.estimated_row_bytes,
            .repeat_iterations = outcome->phases[index].figures.repeat_iterations,
            .first_equal = answer_holder(task)->first_use - 1,
        };
        memcpy(entry.label, task->label, sizeof entry.label);
        file_entry_store(&entry, index, record);
    }
    job->file_key = file_key(job->source.file, &job->options, job->user);
    job->file_write = (struct cache_write){.file = &job->file_key, .record = {record, size}};
    return true;
}

static bool find_entry(struct job *job, const struct file_entry *entry, struct phase_result *result)
{
    const struct job_cache *cache = job->cache;
    struct cache_key key = problem_key(entry->phase, &job->options.schedule, job->user);
    if (job->stopped || !cache->find_problem(cache->context, &key, &result->figures.solution))
        return false;
    if (!job->options.want_tables)
        return true;
    result->table = cache->find_rows(cache->context, &key, result->figures.solution.table);
    if (!result->table)
        return false;
    job_lock(job);
    budget_charge_locked(job, &job->recalled_bytes,
                         job->recalled_bytes + table_memory(result->table));
    job_unlock(job);
    return true;
}

static bool recall_phase(struct job *job, const struct file_entry *entry,
                         struct phase_result *results, uint32_t index)
{
    uint64_t start = clock_ns();
    struct phase_result *result = &results[index];
    result->figures = (struct phase_figures){.id = entry->id,
                                             .transfers = entry->transfers,
                                             .destinations = entry->destinations,
                                             .estimated_row_bytes = entry->estimated_row_bytes,
                                             .repeat_iterations = entry->repeat_iterations,
                                             .origin = ORIGIN_LOCAL};
    memcpy(result->figures.label, entry->label, sizeof entry->label);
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

static struct job_outcome *recall_file(struct job *job, struct cache_bytes bytes)
{
    struct job_figures figures;
    if (!file_figures_load(bytes.data, bytes.size, &figures))
        return NULL;
    struct job_outcome *outcome = job_outcome_create(figures);
    for (uint32_t i = 0; outcome && i < figures.phase_count; i++) {
        struct file_entry entry = file_entry_load(bytes.data, bytes.size, i);
        if (!recall_phase(job, &entry, outcome->phases, i)) {
            job_outcome_free(outcome);
            return NULL;
        }
    }
    return outcome;
}

struct job_outcome *file_record_find(struct job *job, struct hash file)
{
    struct cache_key key = file_key(file, &job->options, job->user);
    struct cache_bytes bytes;
    if (!job->cache->find_file(job->cache->context, &key, &bytes))
        return NULL;
    struct job_outcome *outcome = recall_file(job, bytes);
    free(bytes.data);
    if (!outcome) {
        job_lock(job);
        budget_charge_locked(job, &job->recalled_bytes, 0);
        job_unlock(job);
    }
    return outcome;
}
