/*
 * The stored forms of what a job keeps in the cache beside tables and plans (docs/formats.md).
 *
 * A record grows only at its end. A reader ignores what follows the parts that it knows, and takes
 * those that an older record lacks as zero. Nothing here depends on the layout of a struct.
 */
#ifndef XSCHED_JOB_RECORDS_H
#define XSCHED_JOB_RECORDS_H

#include <stddef.h>

#include "common/job/outcome.h"

enum { SOLUTION_RECORD_SIZE = 96 }; /* as this release writes it */

void solution_store(const struct solution *solution, void *bytes);
bool solution_load(const void *bytes, size_t size, struct solution *solution);

/* A file's record is the job's figures, and then one of these for each selected phase. */
struct file_entry {
    struct hash phase;
    uint32_t id, transfers, destinations, estimated_row_bytes;
    uint32_t repeat_iterations;
    char label[PHASE_LABEL_SIZE];
    uint32_t first_equal; /* the index of the first entry with this phase */
};

/* Of file_record_size() bytes. The figures are stored first. */
size_t file_record_size(uint32_t phase_count);
void file_figures_store(const struct job_figures *figures, void *record);
void file_entry_store(const struct file_entry *entry, uint32_t index, void *record);

/* Fails unless the record has all its entries, which may then be loaded. */
bool file_figures_load(const void *record, size_t size, struct job_figures *figures);
struct file_entry file_entry_load(const void *record, size_t size, uint32_t index);

#endif
