#include "common/job/records.h"

#include <assert.h>

#include "common/base/bytes.h"

enum { FIRST_SOLUTION_SIZE = 96, FILE_FIGURES_SIZE = 32, FILE_ENTRY_SIZE = 40 };

/* Where a member lies in its record. Bytes that no member has are zero. A list ends with size 0. */
struct stored_member {
    size_t at, size, offset;
};

#define STORED(at, record, member) at, sizeof(((record *)0)->member), offsetof(record, member)

static const struct stored_member solution_members[] = {
    {STORED(0, struct solution, table)},
    {STORED(16, struct solution, cost_ns)},
    {STORED(24, struct solution, horizon)},
    {STORED(28, struct solution, row_words)},
    {STORED(32, struct solution, maximum_row_words)},
    {STORED(36, struct solution, patch_words)},
    {STORED(40, struct solution, first_activity_span)},
    {STORED(48, struct solution, plan.initial_horizon)},
    {STORED(52, struct solution, plan.improvements)},
    {STORED(56, struct solution, plan.endpoint_bound)},
    {STORED(60, struct solution, plan.lower_bound)},
    {STORED(64, struct solution, plan.strategy)},
    {0},
};

static const struct stored_member figure_members[] = {
    {STORED(0, struct job_figures, tile_count)},
    {STORED(4, struct job_figures, phase_count)},
    {STORED(8, struct job_figures, estimated_table_bytes)},
    {STORED(16, struct job_figures, unshared_table_bytes)},
    {STORED(24, struct job_figures, table_bytes)},
    {0},
};

static const struct stored_member entry_members[] = {
    {STORED(0, struct file_entry, phase)},
    {STORED(16, struct file_entry, id)},
    {STORED(20, struct file_entry, transfers)},
    {STORED(24, struct file_entry, destinations)},
    {STORED(28, struct file_entry, estimated_row_bytes)},
    {STORED(32, struct file_entry, first_equal)},
    {0},
};

static void store_members(const struct stored_member *members, const void *from, void *bytes,
                          size_t size)
{
    memset(bytes, 0, size);
    for (const struct stored_member *member = members; member->size; member++) {
        assert(member->at + member->size <= size);
        memcpy((char *)bytes + member->at, (const char *)from + member->offset, member->size);
    }
}

static void load_members(const struct stored_member *members, const void *bytes, size_t size,
                         void *to)
{
    for (const struct stored_member *member = members; member->size; member++)
        if (member->at + member->size <= size)
            memcpy((char *)to + member->offset, (const char *)bytes + member->at, member->size);
}

void solution_store(const struct solution *solution, void *bytes)
{
    store_members(solution_members, solution, bytes, SOLUTION_RECORD_SIZE);
}

bool solution_load(const void *bytes, size_t size, struct solution *solution)
{
    if (size < FIRST_SOLUTION_SIZE)
        return false;
    memset(solution, 0, sizeof *solution);
    load_members(solution_members, bytes, size, solution);
    solution->plan.strategy[STRATEGY_NAME_SIZE - 1] = '\0';
    return true;
}

size_t file_record_size(uint32_t phase_count)
{
    return FILE_FIGURES_SIZE + (size_t)phase_count * FILE_ENTRY_SIZE;
}

void file_figures_store(const struct job_figures *figures, void *record)
{
    store_members(figure_members, figures, record, FILE_FIGURES_SIZE);
}

void file_entry_store(const struct file_entry *entry, uint32_t index, void *record)
{
    store_members(entry_members, entry, (char *)record + file_record_size(index), FILE_ENTRY_SIZE);
}

bool file_figures_load(const void *record, size_t size, struct job_figures *figures)
{
    *figures = (struct job_figures){0};
    load_members(figure_members, record, size, figures);
    return size >= file_record_size(figures->phase_count);
}

struct file_entry file_entry_load(const void *record, uint32_t index)
{
    struct file_entry entry = {0};
    load_members(entry_members, (const char *)record + file_record_size(index), FILE_ENTRY_SIZE,
                 &entry);
    return entry;
}
