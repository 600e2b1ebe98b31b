/* Tables are much smaller than their phases, so the rows are held and the snapshot streams past. */
#include "client/files/checked_rows.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/inspect/slack.h"
#include "common/job/pool.h"
#include "common/rows/rows_reader.h"
#include "common/snapshot/reader.h"
#include "common/snapshot/scratch.h"
#include "common/snapshot/transform.h"
#include "common/verify/verify.h"

struct held_table {
    uint32_t id;
    struct row_table *table; /* NULL once its phase has come */
};

struct checker {
    const struct job_options *options;
    struct runner runner;
    struct held_table *held; /* sorted by id */
    size_t held_count, held_room;
    uint32_t rows_tile_count;
    struct job_outcome *outcome;
    bool rows_at_fault; /* for an error met while reading the snapshot */
};

static FILE *open_input(const char *path, struct error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!file)
        error_set(error, ERROR_INPUT, "%s", strerror(errno));
    return file;
}

static void close_input(FILE *file)
{
    if (file && file != stdin)
        fclose(file);
}

static bool blame(const char *path, struct error *error)
{
    return error_prefix(error, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
}

static bool hold_table(void *context, uint32_t id, struct row_table *table, struct error *error)
{
    struct checker *checker = context;
    if (!ARRAY_RESERVE(checker->held, checker->held_room, checker->held_count + 1)) {
        table_release(table);
        return error_no_memory(error);
    }
    checker->held[checker->held_count++] = (struct held_table){id, table};
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    const struct held_table *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static bool read_rows(struct checker *checker, const char *path, struct error *error)
{
    FILE *file = open_input(path, error);
    bool read = file && rows_read_file(file, hold_table, checker, &checker->rows_tile_count, error);
    close_input(file);
    if (!read)
        return blame(path, error);
    if (checker->held_count)
        qsort(checker->held, checker->held_count, sizeof *checker->held, compare_ids);
    checker->outcome->phases = calloc(checker->held_count + 1, sizeof(struct phase_result));
    return checker->outcome->phases || error_no_memory(error);
}

static struct phase_figures measure(uint32_t id, const struct phase *phase,
                                    const struct row_table *table)
{
    struct table_figures sizes = table_figures(table);
    return (struct phase_figures){
        .id = id,
        .transfers = phase->transfer_count,
        .destinations = phase->destination_count,
        .solution = {.table = table_hash(table),
                     .horizon = table->horizon,
                     .row_words = sizes.row_words,
                     .maximum_row_words = sizes.maximum_row_words,
                     .patch_words = sizes.patch_words,
                     .first_activity_span = slack_first_activity_span(table)},
    };
}

static bool check_phase(struct checker *checker, uint32_t id, struct phase *phase,
                        struct error *error)
{
    struct held_table *held = checker->held_count
                                  ? bsearch(&(struct held_table){.id = id}, checker->held,
                                            checker->held_count, sizeof *held, compare_ids)
                                  : NULL;
    if (!held)
        return error_set(error, ERROR_INPUT, "it has no rows; --phase selects the ones that have");
    if (!verify_table(phase, held->table, &checker->runner, error))
        return false;
    checker->outcome->phases[checker->outcome->figures.phase_count++] = (struct phase_result){
        .figures = measure(id, phase, held->table),
        .table = held->table,
        .phase = checker->options->want_phases ? phase_retain(phase) : NULL,
    };
    held->table = NULL;
    return true;
}

static bool take_phase(void *context, uint32_t id, struct phase *phase, struct error *error)
{
    struct checker *checker = context;
    if (checker->options->first_iteration_only) {
        struct phase *whole = phase;
        phase = phase_first_iteration(whole, error);
        phase_release(whole);
    }
    if (phase && checker->options->scratch.bytes) {
        struct phase *plain = phase;
        phase = phase_with_scratch(plain, checker->options->scratch, error);
        phase_release(plain);
    }
    bool passed = phase && check_phase(checker, id, phase, error);
    checker->rows_at_fault = phase && !passed;
    phase_release(phase);
    return passed || error_prefix(error, "phase %u", id);
}

static bool check_nothing_left(const struct checker *checker, struct error *error)
{
    uint32_t tile_count = checker->outcome->figures.tile_count;
    if (checker->rows_tile_count != tile_count)
        return error_set(error, ERROR_INPUT, "there are rows for %u tiles, but the snapshot has %u",
                         checker->rows_tile_count, tile_count);
    for (size_t i = 0; !checker->options->phase_id_count && i < checker->held_count; i++)
        if (checker->held[i].table)
            return error_set(error, ERROR_INPUT, "phase %u is not in the snapshot",
                             checker->held[i].id);
    return true;
}

static bool read_snapshot(struct checker *checker, FILE *file, struct error *error)
{
    struct snapshot_options options = {.selected = checker->options->phase_ids,
                                       .selected_count = checker->options->phase_id_count,
                                       .sink = take_phase,
                                       .context = checker};
    struct snapshot_reader *reader = snapshot_reader_create(&options, error);
    bool read = reader && snapshot_reader_feed_file(reader, file, error) &&
                snapshot_reader_finish(reader, error);
    struct job_outcome *outcome = checker->outcome;
    if (read)
        outcome->figures.tile_count = snapshot_reader_tile_count(reader);
    for (uint32_t i = 0; read && i < outcome->figures.phase_count; i++) {
        struct phase_figures *figures = &outcome->phases[i].figures;
        snprintf(figures->label, sizeof figures->label, "%s",
                 snapshot_reader_label(reader, figures->id));
    }
    snapshot_reader_free(reader);
    return read;
}

static bool check_files(struct checker *checker, const char *snapshot_path, const char *rows_path,
                        struct error *error)
{
    FILE *file = open_input(snapshot_path, error);
    if (!file)
        return blame(snapshot_path, error);
    bool passed = read_rows(checker, rows_path, error);
    if (passed && !read_snapshot(checker, file, error))
        passed = blame(checker->rows_at_fault ? rows_path : snapshot_path, error);
    close_input(file);
    return passed && (check_nothing_left(checker, error) || blame(rows_path, error));
}

struct job_outcome *checked_rows_read(const char *snapshot_path, const char *rows_path,
                                      const struct job_options *options, uint32_t workers,
                                      struct error *error)
{
    struct pool *pool = pool_create(workers, error);
    if (!pool)
        return NULL;
    struct checker checker = {.options = options,

                              .runner = pool_runner(pool, NULL),
                              .outcome = calloc(1, sizeof *checker.outcome)};
    bool passed = checker.outcome ? check_files(&checker, snapshot_path, rows_path, error)
                                  : error_no_memory(error);
    pool_free(pool);
    for (size_t i = 0; i < checker.held_count; i++)
        table_release(checker.held[i].table);
    free(checker.held);
    if (passed)
        return checker.outcome;
    job_outcome_free(checker.outcome);
    return NULL;
}
