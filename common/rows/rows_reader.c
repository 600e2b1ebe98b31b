#include "common/rows/rows_reader.h"

#include "common/base/tally.h"
#include "common/base/util.h"
#include "common/json/source.h"
#include "common/rows/draft.h"
#include "common/snapshot/builder.h"

struct rows_reader {
    table_sink *sink;
    void *context;
    uint32_t tile_count; /* from its key or the first phase, whichever comes first */
    struct tally ids;

    bool has_id;
    uint32_t id;
    struct table_draft draft;
    unsigned column; /* that the open list of numbers goes to */
    const char *column_name;
    size_t patch_start; /* of the open patch's values */
};

static uint32_t column_count(const struct rows_reader *reader, unsigned column)
{
    return (uint32_t)reader->draft.columns[column].count;
}

static bool read_number(void *context, struct scan *scan, unsigned key)
{
    (void)key;
    struct rows_reader *reader = context;
    uint32_t value = 0;
    return scan_u32(scan, reader->column_name, &value) &&
           draft_append(&reader->draft, reader->column, value, scan->error);
}

static const struct walk_level numbers = {.value = read_number};

static bool enter_column(struct rows_reader *reader, struct scan *scan,
                         const struct walk_level *level, unsigned column, const char *list_name,
                         const char *item_name)
{
    reader->column = column;
    reader->column_name = item_name;
    reader->draft.columns[column].present = true;
    return walk_enter(scan, level, list_name);
}

static bool read_active(void *context, struct scan *scan, unsigned key)
{
    (void)key;
    struct rows_reader *reader = context;
    bool active = false;
    return scan_boolean(scan, reader->column_name, &active) &&
           draft_append(&reader->draft, DRAFT_ACTIVE, active, scan->error);
}

static bool close_row(void *context, struct scan *scan)
{
    struct rows_reader *reader = context;
    return draft_append(&reader->draft, DRAFT_ROW_ENDS, column_count(reader, DRAFT_WORDS),
                        scan->error);
}

static bool open_row(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level row = {.value = read_number, .close = close_row};
    (void)key;
    return enter_column(context, scan, &row, DRAFT_WORDS, "a row", "instruction word");
}

enum { WORD_OFFSET, VALUES };
static const struct scan_key patch_keys[] = {SCAN_KEY("word_offset"), SCAN_KEY("values")};

static bool read_patch_member(void *context, struct scan *scan, unsigned key)
{
    struct rows_reader *reader = context;
    if (key == VALUES)
        return enter_column(reader, scan, &numbers, DRAFT_PATCH_VALUES, "values", "patch value");
    uint32_t offset = 0;
    return scan_u32(scan, "word_offset", &offset) &&
           draft_append(&reader->draft, DRAFT_PATCH_OFFSETS, offset, scan->error);
}

static bool close_patch(void *context, struct scan *scan)
{
    struct rows_reader *reader = context;
    uint32_t tile = column_count(reader, DRAFT_PATCH_ENDS);
    uint32_t count = column_count(reader, DRAFT_PATCH_VALUES) - (uint32_t)reader->patch_start;
    if (count == 0 || count > MAX_ITERATIONS)
        return scan_fail(scan, ERROR_INPUT, "R12 tile %u: a patch has %u values", tile, count);
    if (reader->draft.iterations && count != reader->draft.iterations)
        return scan_fail(scan, ERROR_INPUT,
                         "R12 tile %u: a patch has %u values, and the one before it has %u", tile,
                         count, reader->draft.iterations);
    reader->draft.iterations = count;
    return true;
}

static bool open_patch(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level patch = {patch_keys, COUNT_OF(patch_keys),
                                            1U << WORD_OFFSET | 1U << VALUES, read_patch_member,
                                            close_patch};
    (void)key;
    struct rows_reader *reader = context;
    reader->patch_start = column_count(reader, DRAFT_PATCH_VALUES);
    return walk_enter(scan, &patch, "a patch");
}

static bool close_tile_patches(void *context, struct scan *scan)
{
    struct rows_reader *reader = context;
    return draft_append(&reader->draft, DRAFT_PATCH_ENDS, column_count(reader, DRAFT_PATCH_OFFSETS),
                        scan->error);
}

static bool open_tile_patches(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level patches = {.value = open_patch, .close = close_tile_patches};
    (void)context, (void)key;
    return walk_enter(scan, &patches, "an entry of repeat_patches");
}

static bool read_id(struct rows_reader *reader, struct scan *scan)
{
    if (!scan_u32(scan, "phase", &reader->id))
        return false;
    reader->has_id = true;
    uint64_t uses = tally_add(&reader->ids, reader->id);
    if (uses == 0)
        return error_no_memory(scan->error);
    return uses == 1 || scan_fail(scan, ERROR_INPUT, "duplicate phase id %u", reader->id);
}

enum { PHASE_ID, EVENT_CYCLES, PROGRAMS, TILE_CYCLES, ACTIVE, BASES, PATCHES };
static const struct scan_key phase_keys[] = {
    SCAN_KEY("phase"),          SCAN_KEY("event_cycles"),
    SCAN_KEY("programs"),       SCAN_KEY("tile_event_cycles"),
    SCAN_KEY("active"),         SCAN_KEY("incoming_bases"),
    SCAN_KEY("repeat_patches"),
};

static bool read_phase_member(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level rows = {.value = open_row}, flags = {.value = read_active},
                                   patches = {.value = open_tile_patches};
    struct rows_reader *reader = context;
    const char *name = phase_keys[key].name;
    switch (key) {
    case PHASE_ID:
        return read_id(reader, scan);
    case EVENT_CYCLES:
        return scan_u32(scan, name, &reader->draft.horizon);
    case PROGRAMS:
        return enter_column(reader, scan, &rows, DRAFT_ROW_ENDS, name, NULL);
    case TILE_CYCLES:
        return enter_column(reader, scan, &numbers, DRAFT_TILE_CYCLES, name, "tile's cycle count");
    case ACTIVE:
        return enter_column(reader, scan, &flags, DRAFT_ACTIVE, name, "an entry of active");
    case BASES:
        return enter_column(reader, scan, &numbers, DRAFT_BASES, name, "incoming base");
    default:
        return enter_column(reader, scan, &patches, DRAFT_PATCH_ENDS, name, NULL);
    }
}

static bool close_phase(void *context, struct scan *scan)
{
    struct rows_reader *reader = context;
    if (!reader->tile_count)
        reader->tile_count = column_count(reader, DRAFT_ROW_ENDS);
    if (!reader->tile_count)
        return scan_fail(scan, ERROR_INPUT, "programs is empty");
    struct row_table *table = draft_to_table(&reader->draft, reader->tile_count, scan->error);
    if (!table)
        return false;
    draft_clear(&reader->draft);
    reader->has_id = false;
    return reader->sink(reader->context, reader->id, table, scan->error);
}

static bool open_phase(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level phase = {phase_keys, COUNT_OF(phase_keys),
                                            1U << PHASE_ID | 1U << EVENT_CYCLES | 1U << PROGRAMS |
                                                1U << TILE_CYCLES,
                                            read_phase_member, close_phase};
    (void)context, (void)key;
    return walk_enter(scan, &phase, "a phase");
}

enum { VERSION, TILE_COUNT, PHASES };
static const struct scan_key file_keys[] = {SCAN_KEY("schema_version"), SCAN_KEY("tile_count"),
                                            SCAN_KEY("phases")};

static bool read_file_member(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level phases = {.value = open_phase};
    struct rows_reader *reader = context;
    if (key == PHASES)
        return walk_enter(scan, &phases, "phases");
    uint32_t value = 0;
    if (!scan_u32(scan, file_keys[key].name, &value))
        return false;
    if (key == VERSION)
        return value == 1 ||
               scan_fail(scan, ERROR_INPUT, "unknown schema_version %u (a rows file has 1)", value);
    if (reader->tile_count && reader->tile_count != value)
        return scan_fail(scan, ERROR_INPUT, "tile_count is %u, but programs has %u entries", value,
                         reader->tile_count);
    reader->tile_count = value;
    return tile_count_check(value, scan->error);
}

bool rows_read_file(FILE *file, table_sink *sink, void *context, uint32_t *tile_count,
                    struct error *error)
{
    static const struct walk_level root = {file_keys, COUNT_OF(file_keys),
                                           1U << VERSION | 1U << TILE_COUNT | 1U << PHASES,
                                           read_file_member, NULL};
    struct rows_reader reader = {.sink = sink, .context = context};
    struct json_source source = {.walk = walk_create(&root, &reader, JSON_MAX_DEPTH),
                                 .max_bytes = UINT64_MAX};
    if (!source.walk)
        return error_no_memory(error);
    bool ok = json_source_feed_file(&source, file, error) && json_source_finish(&source, error);
    if (!ok && reader.has_id)
        error_prefix(error, "phase %u", reader.id);
    if (ok && tile_count)
        *tile_count = reader.tile_count;
    json_source_clear(&source);
    draft_clear(&reader.draft);
    tally_clear(&reader.ids);
    return ok;
}
