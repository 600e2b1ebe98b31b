#include "common/snapshot/writer.h"

#include "common/json/print.h"

struct snapshot_writer snapshot_write_begin(FILE *file, uint32_t version, uint32_t tile_count)
{
    fprintf(file, "{\"schema_version\":%u,\"tile_count\":%u,\"phases\":[", version, tile_count);
    return (struct snapshot_writer){.file = file, .version = version};
}

static void print_destination(struct printer *out, bool pair, uint32_t tile, uint32_t address)
{
    if (pair) {
        print_after(out, "[", tile);
        print_after(out, ",", address);
        print_text(out, "]");
    } else {
        print_after(out, "{\"tile\":", tile);
        print_after(out, ",\"address\":", address);
        print_text(out, "}");
    }
}

static void print_transfer(struct printer *out, uint32_t version, const struct phase *phase,
                           const struct transfer *transfer)
{
    print_after(out, "\n{\"source\":", transfer->source);
    print_text(out, ",\"source_addresses\":");
    print_list(out, phase->source_addresses + transfer->first_source, transfer->source_count);
    print_text(out, ",\"destinations\":[");
    for (uint32_t i = 0, at = transfer->first_destination; i < transfer->destination_count; i++) {
        print_comma(out, i);
        print_destination(out, version >= 4, phase->destination_tiles[at + i],
                          phase->destination_addresses[at + i]);
    }
    print_after(out, "],\"words\":", transfer->words);
    print_text(out, transfer->paired ? ",\"width\":\"Paired64\"}" : ",\"width\":\"Word32\"}");
}

void snapshot_write_phase(struct snapshot_writer *writer, uint32_t id, const struct phase *phase)
{
    struct printer out;
    print_begin(&out, writer->file);
    print_comma(&out, writer->has_phase);
    writer->has_phase = true;
    print_after(&out, "\n{\"phase\":", id);
    print_text(&out, ",\"transfers\":[");
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        print_comma(&out, i);
        print_transfer(&out, writer->version, phase, &phase->transfers[i]);
    }
    print_text(&out, "]}");
    print_flush(&out);
}

void snapshot_write_end(struct snapshot_writer *writer)
{
    fputs("]}\n", writer->file);
}

void snapshot_write_end_with(struct snapshot_writer *writer, const char *key, const char *json)
{
    fprintf(writer->file, "],\n\"%s\":%s}\n", key, json);
}
