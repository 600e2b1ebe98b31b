/* Writes valid inputs for each fuzz target, into the folder of its name in the current one. */
#include <sys/stat.h>

#include "common/rows/rows_writer.h"
#include "common/schedule/schedule.h"
#include "common/snapshot/canonical.h"
#include "common/snapshot/writer.h"
#include "common/table/stored.h"
#include "proto/job_messages.h"
#include "proto/message.h"
#include "tests/fuzz/fuzz.h"

static FILE *create(const char *target, uint8_t index)
{
    char path[64];
    mkdir(target, 0777);
    snprintf(path, sizeof path, "%s/seed-%u", target, index);
    FILE *file = fopen(path, "w");
    require(file);
    return file;
}

static void write_bytes(const char *target, uint8_t index, bool with_index, const void *bytes,
                        size_t size)
{
    FILE *file = create(target, index);
    if (with_index)
        fputc(index, file);
    fwrite(bytes, 1, size, file);
    require(fclose(file) == 0);
}

static void write_phase(uint8_t index, const struct phase *phase)
{
    FILE *file = create("snapshot", index);
    struct snapshot_writer writer = snapshot_write_begin(file, 3 + index % 2U, phase->tile_count);
    snapshot_write_phase(&writer, index, phase);
    snapshot_write_end(&writer);
    require(fclose(file) == 0);

    void *bytes = malloc(phase_stored_size(phase));
    phase_store(phase, bytes);
    write_bytes("phase", index, false, bytes, phase_stored_size(phase));
    free(bytes);
}

static void write_table(uint8_t index, const struct row_table *table)
{
    FILE *file = create("rows", index);
    struct rows_writer writer = rows_write_begin(file, table->tile_count);
    rows_write_phase(&writer, index, table, NULL);
    rows_write_end(&writer);
    require(fclose(file) == 0);

    void *bytes = malloc(table_stored_size(table));
    table_store(table, bytes);
    write_bytes("table", index, true, bytes, table_stored_size(table));
    free(bytes);
}

static void write_schedule(uint8_t index, const struct phase *phase)
{
    const struct runner runner = {0};
    const struct schedule_options options = {.select_widths = index % 2};
    struct error error;
    struct shape *shape = shape_create(phase, &runner, &error);
    struct plan *plan = shape ? plan_search(shape, &options, &runner, &error) : NULL;
    struct row_table *table = plan ? plan_encode(plan, phase, &runner, &error) : NULL;
    require(table);
    size_t size;
    const void *bytes = plan_bytes(plan, &size);
    write_bytes("plan", index, true, bytes, size);
    write_table(index, table);
    table_release(table);
    plan_free(plan);
    shape_free(shape);
}

static void write_message(uint8_t index, json_t *message)
{
    size_t size;
    uint8_t *frame = message_frame(message, &size);
    require(frame);
    write_bytes("frame", index, false, frame, size);
    free(frame);
}

int main(void)
{
    for (uint8_t i = 0; i < (uint8_t)KNOWN_PHASES; i++) {
        write_phase(i, known_phase(i));
        write_schedule(i, known_phase(i));
    }
    const struct job_options options = {.phase_ids = (uint32_t[]){1, 2}, .phase_id_count = 2};
    write_message(0, json_pack("{ss so}", "type", "submit", "options", options_to_json(&options)));
    write_message(1, phase_figures_to_message(&(struct phase_figures){0}));
    write_message(2, message_from_error(&(struct error){ERROR_INPUT, "no"}));
    return 0;
}
