/*
 * Keys come in any order, so transfers may precede the schema version, the tile count and their
 * phase's id. They are then checked as if on a whole chip, and the reader notes the first place
 * that needs each spelling and the most tiles. Phases wait until those notes can be settled.
 */
#include "common/snapshot/reader.h"

#include <stdlib.h>

#include "common/base/array.h"
#include "common/base/tally.h"
#include "common/base/util.h"
#include "common/json/source.h"
#include "common/snapshot/compact_json.h"
#include "common/snapshot/labels.h"
#include "common/snapshot/needs.h"

enum { NEWEST_VERSION = 4 };

struct entry {
    struct phase *waiting;
    uint32_t id;
    bool has_id;
};

struct snapshot_reader {
    struct snapshot_options options;
    struct snapshot_limits limits;
    struct json_source source;
    struct tally selected, ids;
    uint32_t version, tile_count; /* 0 until read */
    uint64_t transfer_total, destination_total;

    struct entry *entries; /* one for each phase so far */
    size_t entry_count, entry_room, released_count, waiting_bytes;

    enum { OUTSIDE, IN_PHASE, IN_TRANSFERS } inside; /* what to name in an error */
    struct transfer_place here;
    bool keeping;
    unsigned spellings; /* of the last whole transfer */
    struct phase_builder builder;

    struct needs needs;
    struct phase_labels labels;

    struct scanned_transfer transfer; /* last, since it is large and needs no zeroing */
};

static bool name_place(const struct snapshot_reader *reader, struct transfer_place place,
                       bool in_transfer, struct error *error)
{
    char transfer[32] = "";
    if (in_transfer)
        snprintf(transfer, sizeof transfer, ", transfer %u", place.transfer);
    const struct entry *entry = &reader->entries[place.phase];
    return entry->has_id ? error_prefix(error, "phase %u%s", entry->id, transfer)
                         : error_prefix(error, "phase at index %zu%s", place.phase, transfer);
}

static bool release_phases(struct snapshot_reader *reader, struct error *error)
{
    if (!reader->version || !reader->tile_count)
        return true;
    const struct transfer_place *unmet =
        needs_find_unmet(&reader->needs, reader->version, reader->tile_count, error);
    if (unmet)
        return name_place(reader, *unmet, true, error);
    while (reader->released_count < reader->entry_count) {
        struct entry *entry = &reader->entries[reader->released_count++];
        struct phase *phase = entry->waiting;
        if (!phase)
            continue;
        entry->waiting = NULL;
        reader->waiting_bytes -= phase_memory(phase);
        phase->tile_count = reader->tile_count;
        if (!reader->options.sink(reader->options.context, entry->id, phase, error))
            return false;
    }
    return true;
}

/* The transfers that it takes must need nothing that the last one read did not. */
static const char *skim_transfers(void *context, const char *text, const char *end)
{
    struct snapshot_reader *reader = context;
    const struct snapshot_limits *limits = &reader->limits;
    if (!reader->keeping || !reader->tile_count || !(reader->spellings >> SPELLING_SOURCE_LIST & 1))
        return text;
    struct compact_terms terms = {
        .pairs = reader->spellings >> SPELLING_PAIR & 1,
        .iterations = limits->iterations,
        .transfers = limits->transfers - reader->transfer_total,
        .destinations = limits->destinations - reader->destination_total,
    };
    text = compact_add_transfers(text, end, &terms, &reader->builder, &reader->transfer);
    reader->transfer_total = limits->transfers - terms.transfers;
    reader->destination_total = limits->destinations - terms.destinations;
    reader->here.transfer = reader->builder.draft.transfer_count;
    return text;
}

static bool read_transfer(void *context, struct scan *scan, unsigned key)
{
    (void)key;
    struct snapshot_reader *reader = context;
    const struct snapshot_limits *limits = &reader->limits;
    const struct transfer_spec *spec = &reader->transfer.spec;
    struct error *error = scan->error;
    if (!scan_transfer(scan, limits->iterations, &reader->transfer))
        return false;
    reader->destination_total += spec->destination_count;
    if (!within_limit(++reader->transfer_total, limits->transfers, "transfers", error) ||
        !within_limit(reader->destination_total, limits->destinations, "destinations", error) ||
        !transfer_check(spec, reader->builder.tile_count, error) ||
        (reader->keeping && !phase_builder_append(&reader->builder, spec, error)))
        return false;
    needs_add_spellings(&reader->needs, reader->transfer.spellings, reader->here);
    if (!reader->tile_count)
        needs_add_tiles(&reader->needs, spec, reader->here);
    reader->here.transfer++;
    reader->spellings = reader->transfer.spellings;
    return true;
}

static bool close_transfers(void *context, struct scan *scan)
{
    (void)scan;
    ((struct snapshot_reader *)context)->inside = IN_PHASE;
    return true;
}

static bool read_phase_id(struct snapshot_reader *reader, struct scan *scan)
{
    struct entry *entry = &reader->entries[reader->here.phase];
    if (!scan_u32(scan, "phase", &entry->id))
        return false;
    entry->has_id = true;
    reader->keeping = !reader->options.selected_count || tally_count(&reader->selected, entry->id);
    uint64_t uses = tally_add(&reader->ids, entry->id);
    if (uses == 0)
        return error_no_memory(scan->error);
    return uses == 1 || scan_fail(scan, ERROR_INPUT, "duplicate phase id %u", entry->id);
}

enum { PHASE_ID, PHASE_TRANSFERS };
static const struct scan_key phase_keys[] = {SCAN_KEY("phase"), SCAN_KEY("transfers")};

static bool read_phase_member(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level transfers = {.value = read_transfer, .close = close_transfers};
    struct snapshot_reader *reader = context;
    if (key == PHASE_ID)
        return read_phase_id(reader, scan);
    if (!walk_enter_skimmed(scan, &transfers, skim_transfers, "transfers"))
        return false;
    reader->inside = IN_TRANSFERS;
    return true;
}

static bool close_phase(void *context, struct scan *scan)
{
    struct snapshot_reader *reader = context;
    if (reader->keeping) {
        struct phase *phase = phase_builder_finish(&reader->builder, scan->error);
        if (!phase)
            return false;
        reader->entries[reader->here.phase].waiting = phase;
        reader->waiting_bytes += phase_memory(phase);
    }
    phase_builder_clear(&reader->builder);
    reader->inside = OUTSIDE;
    return release_phases(reader, scan->error);
}

static bool open_phase(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level phase = {.keys = phase_keys,
                                            .key_count = COUNT_OF(phase_keys),
                                            .required = 1U << PHASE_ID | 1U << PHASE_TRANSFERS,
                                            .value = read_phase_member,
                                            .close = close_phase};
    (void)key;
    struct snapshot_reader *reader = context;
    if (!walk_enter(scan, &phase, "a phase") ||
        !within_limit(reader->entry_count + 1, reader->limits.phases, "phases", scan->error))
        return false;
    if (!ARRAY_RESERVE(reader->entries, reader->entry_room, reader->entry_count + 1))
        return error_no_memory(scan->error);
    reader->here = (struct transfer_place){.phase = reader->entry_count};
    reader->entries[reader->entry_count++] = (struct entry){0};
    reader->inside = IN_PHASE;
    reader->keeping = true;
    reader->builder.tile_count = reader->tile_count ? reader->tile_count : MAX_TILES;
    return true;
}

static bool read_label(void *context, struct scan *scan, const char *key)
{
    struct snapshot_reader *reader = context;
    return labels_scan(&reader->labels, scan, key, reader->limits.phases);
}

enum { VERSION, TILE_COUNT, PHASES, LABELS };
static const struct scan_key snapshot_keys[] = {SCAN_KEY("schema_version"), SCAN_KEY("tile_count"),
                                                SCAN_KEY("phases"), SCAN_KEY("phase_labels")};

static bool read_snapshot_member(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level phases = {.value = open_phase};
    struct snapshot_reader *reader = context;
    if (key == LABELS)
        return scan_peek(scan) == '{' ? walk_enter_map(scan, read_label, NULL) : walk_skip(scan);
    if (key == PHASES)
        return walk_enter(scan, &phases, "phases");
    uint32_t value = 0;
    if (!scan_u32(scan, snapshot_keys[key].name, &value))
        return false;
    if (key == VERSION && (value < 1 || value > NEWEST_VERSION))
        return scan_fail(scan, ERROR_INPUT,
                         "unknown schema_version %u (this release reads 1 to %d)", value,
                         NEWEST_VERSION);
    if (key == TILE_COUNT && !tile_count_check(value, scan->error)) {
        scan->state = SCAN_FAILED;
        return false;
    }
    *(key == VERSION ? &reader->version : &reader->tile_count) = value;
    return release_phases(reader, scan->error);
}

static bool copy_selection(struct snapshot_reader *reader, const struct snapshot_options *options)
{
    uint32_t *ids = calloc(options->selected_count + 1, sizeof *ids);
    reader->options.selected = ids;
    for (size_t i = 0; ids && i < options->selected_count; i++) {
        ids[i] = options->selected[i];
        if (!tally_add(&reader->selected, ids[i]))
            return false;
    }
    return ids != NULL;
}

struct snapshot_reader *snapshot_reader_create(const struct snapshot_options *options,
                                               struct error *error)
{
    static const struct walk_level snapshot = {.keys = snapshot_keys,
                                               .key_count = COUNT_OF(snapshot_keys),
                                               .required =
                                                   1U << VERSION | 1U << TILE_COUNT | 1U << PHASES,
                                               .value = read_snapshot_member};
    struct snapshot_reader *reader = malloc(sizeof *reader);
    if (!reader) {
        error_no_memory(error);
        return NULL;
    }
    memset(reader, 0, offsetof(struct snapshot_reader, transfer));
    reader->options = *options;
    reader->limits = snapshot_limits_in_effect(options->limits);
    reader->source =
        (struct json_source){.walk = walk_create(&snapshot, reader, reader->limits.nesting),
                             .max_bytes = reader->limits.bytes,
                             .cancel = options->cancel,
                             .copy_text = options->copy_text,
                             .context = options->context};
    if (copy_selection(reader, options) && reader->source.walk)
        return reader;
    snapshot_reader_free(reader);
    error_no_memory(error);
    return NULL;
}

static bool fail_here(const struct snapshot_reader *reader, struct error *error)
{
    if (reader->inside != OUTSIDE && (error->kind == ERROR_INPUT || error->kind == ERROR_LIMIT))
        name_place(reader, reader->here, reader->inside == IN_TRANSFERS, error);
    return false;
}

bool snapshot_reader_feed(struct snapshot_reader *reader, const void *bytes, size_t size,
                          struct error *error)
{
    return json_source_feed(&reader->source, bytes, size, error) || fail_here(reader, error);
}

bool snapshot_reader_feed_file(struct snapshot_reader *reader, FILE *file, struct error *error)
{
    return json_source_feed_file(&reader->source, file, error) || fail_here(reader, error);
}

bool snapshot_reader_finish(struct snapshot_reader *reader, struct error *error)
{
    if (!json_source_finish(&reader->source, error))
        return fail_here(reader, error);
    for (size_t i = 0; i < reader->options.selected_count; i++)
        if (!tally_count(&reader->ids, reader->options.selected[i]))
            return error_set(error, ERROR_INPUT, "phase %u is not in the snapshot",
                             reader->options.selected[i]);
    labels_sort(&reader->labels);
    return true;
}

void snapshot_reader_free(struct snapshot_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = reader->released_count; i < reader->entry_count; i++)
        phase_release(reader->entries[i].waiting);
    free(reader->entries);
    free((void *)reader->options.selected);
    tally_clear(&reader->selected);
    tally_clear(&reader->ids);
    labels_clear(&reader->labels);
    phase_builder_clear(&reader->builder);
    json_source_clear(&reader->source);
    free(reader);
}

uint32_t snapshot_reader_tile_count(const struct snapshot_reader *reader)
{
    return reader->tile_count;
}

size_t snapshot_reader_memory(const struct snapshot_reader *reader)
{
    return reader->waiting_bytes + phase_memory(&reader->builder.draft) +
           json_source_memory(&reader->source) + labels_memory(&reader->labels);
}

bool snapshot_reader_compressed(const struct snapshot_reader *reader)
{
    return reader->source.unpacker || reader->source.file_bytes < sizeof reader->source.magic;
}

const char *snapshot_reader_label(const struct snapshot_reader *reader, uint32_t id)
{
    return labels_find(&reader->labels, id);
}

bool snapshot_read_file(FILE *file, const struct snapshot_options *options, uint32_t *tile_count,
                        struct error *error)
{
    struct snapshot_reader *reader = snapshot_reader_create(options, error);
    bool ok = reader && snapshot_reader_feed_file(reader, file, error) &&
              snapshot_reader_finish(reader, error);
    if (ok && tile_count)
        *tile_count = reader->tile_count;
    snapshot_reader_free(reader);
    return ok;
}
