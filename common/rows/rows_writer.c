#include "common/rows/rows_writer.h"

#include <inttypes.h>

#include "common/inspect/activities.h"
#include "common/json/print.h"

struct rows_writer rows_write_begin(FILE *file, uint32_t tile_count)
{
    fprintf(file, "{\"schema_version\":1,\"tile_count\":%u,\"phases\":[", tile_count);
    return (struct rows_writer){.file = file};
}

static void print_programs(struct printer *out, const struct row_table *table)
{
    print_text(out, ",\n\"programs\":[");
    for (uint32_t tile = 0; tile < table->tile_count; tile++) {
        print_text(out, tile ? ",\n" : "\n");
        print_list(out, table->words + table->row_starts[tile], table_row_words(table, tile));
    }
    print_text(out, "],\n\"active\":[");
    for (uint32_t tile = 0; tile < table->tile_count; tile++) {
        print_comma(out, tile);
        print_text(out, table_row_words(table, tile) > 1 ? "true" : "false");
    }
    print_text(out, "]");
}

static void print_patches(struct printer *out, const struct row_table *table)
{
    print_text(out, ",\n\"repeat_patches\":[");
    for (uint32_t tile = 0; tile < table->tile_count; tile++) {
        print_text(out, tile ? ",[" : "[");
        for (size_t i = table->patch_starts[tile]; i < table->patch_starts[tile + 1]; i++) {
            print_comma(out, i - table->patch_starts[tile]);
            print_after(out, "{\"word_offset\":", table->patch_offsets[i]);
            print_text(out, ",\"values\":");
            print_list(out, table->patch_values + i * table->iterations, table->iterations);
            print_text(out, "}");
        }
        print_text(out, "]");
    }
    print_text(out, "]");
}

static void print_activity(struct printer *out, const struct activity *activity)
{
    print_after(out, "{\"transfer\":", activity->transfer);
    print_text(out, ",\"kind\":\"");
    print_text(out, activity_kind_name(activity->kind));
    print_after(out, "\",\"start_cycle\":", activity->start_cycle);
    print_after(out, ",\"end_cycle\":", activity->end_cycle);
    print_after(out, ",\"memory_end_cycle\":", activity->memory_end_cycle);
    print_after(out, ",\"address\":", activity->address);
    print_after(out, ",\"words\":", activity->words);
    print_text(out, "}");
}

static void print_activities(struct printer *out, const struct activities *activities)
{
    print_text(out, ",\n\"activities\":[");
    for (uint32_t tile = 0; tile < activities->tile_count; tile++) {
        print_text(out, tile ? ",\n[" : "\n[");
        for (uint32_t i = activities->starts[tile]; i < activities->starts[tile + 1]; i++) {
            print_comma(out, i - activities->starts[tile]);
            print_activity(out, &activities->list[i]);
        }
        print_text(out, "]");
    }
    print_text(out, "]");
}

void rows_write_phase(struct rows_writer *writer, uint32_t id, const struct row_table *table,
                      const struct activities *activities)
{
    fprintf(writer->file,
            "%s\n{\"phase\":%u,\"row_fingerprint\":\"%016" PRIx64 "\",\"event_cycles\":%u",
            writer->has_phase ? "," : "", id, table_hash(table).low, table->horizon);
    writer->has_phase = true;

    struct printer out;
    print_begin(&out, writer->file);
    print_programs(&out, table);
    print_text(&out, ",\n\"tile_event_cycles\":");
    print_list(&out, table->tile_cycles, table->tile_count);
    print_text(&out, ",\n\"incoming_bases\":");
    print_list(&out, table->incoming_bases, table->tile_count);
    print_patches(&out, table);
    if (activities)
        print_activities(&out, activities);
    print_text(&out, "}");
    print_flush(&out);
}

void rows_write_end(struct rows_writer *writer)
{
    fputs("]}\n", writer->file);
}
