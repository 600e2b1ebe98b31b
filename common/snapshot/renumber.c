#include "common/snapshot/renumber.h"

#include <assert.h>

#include "common/base/util.h"
#include "common/json/print.h"
#include "common/json/scan.h"
#include "common/machine/geometry.h"
#include "common/snapshot/scratch.h"
#include "common/snapshot/transform.h"

static bool add_renumbered(const void *context, struct transfer_copy *copy, struct error *error)
{
    const uint16_t *to = context;
    copy->spec.source = to[copy->spec.source];
    for (size_t i = 0; i < copy->spec.destination_count; i++)
        copy->destinations[i].tile = to[copy->destinations[i].tile];
    return transfer_copy_add(copy, error);
}

struct phase *phase_renumber(const struct phase *phase, const uint16_t *to, struct error *error)
{
    struct phase *renumbered = phase_rewrite(phase, add_renumbered, to, error);
    if (!renumbered || !phase->scratch)
        return renumbered;
    struct scratch_range ranges[MAX_TILES];
    for (uint32_t tile = 0; tile < phase->tile_count; tile++)
        ranges[to[tile]] = phase->scratch[tile];
    struct phase *with_scratch = phase_with_tile_scratch(renumbered, ranges, error);
    phase_release(renumbered);
    return with_scratch;
}

struct rewriter {
    struct scan scan;
    const char *copied; /* the text before this has been written, or replaced */
    const uint16_t *to;
    uint32_t tile_count;
    bool has_map;
    struct printer out;
};

typedef void value_rewriter(struct rewriter *rewriter);

static void copy_up_to(struct rewriter *rewriter, const char *end)
{
    print_bytes(&rewriter->out, rewriter->copied, (size_t)(end - rewriter->copied));
    rewriter->copied = end;
}

static void rewrite_tile(struct rewriter *rewriter)
{
    uint32_t tile = 0;
    scan_peek(&rewriter->scan);
    copy_up_to(rewriter, rewriter->scan.at);
    scan_u32(&rewriter->scan, NULL, &tile);
    assert(tile < rewriter->tile_count);
    print_u32(&rewriter->out, rewriter->to[tile]);
    rewriter->copied = rewriter->scan.at;
}

static void rewrite_list(struct rewriter *rewriter, value_rewriter *item)
{
    scan_open(&rewriter->scan, '[', NULL);
    for (bool first = true; scan_more(&rewriter->scan, ']', first); first = false)
        item(rewriter);
}

/* Keys with no rewriter are listed only because a known key is quicker to read. */
ALWAYS_INLINE void rewrite_object(struct rewriter *rewriter, const struct scan_key *keys,
                                  value_rewriter *const *values, unsigned count)
{
    struct scan *scan = &rewriter->scan;
    unsigned seen = 0, key = 0;
    scan_open(scan, '{', NULL);
    for (bool first = true; scan_more(scan, '}', first); first = false, seen = 0) {
        scan_key(scan, keys, count, &seen, &key);
        if (key < count && values[key])
            values[key](rewriter);
        else
            scan_skip(scan);
    }
}

static void rewrite_destination(struct rewriter *rewriter)
{
    static const struct scan_key keys[] = {SCAN_KEY("tile"), SCAN_KEY("address")};
    static value_rewriter *const values[COUNT_OF(keys)] = {rewrite_tile};
    struct scan *scan = &rewriter->scan;
    if (!scan_take(scan, '[')) {
        rewrite_object(rewriter, keys, values, COUNT_OF(keys));
        return;
    }
    rewrite_tile(rewriter);
    scan_take(scan, ',');
    scan_skip(scan);
    scan_take(scan, ']');
}

static void rewrite_destinations(struct rewriter *rewriter)
{
    rewrite_list(rewriter, rewrite_destination);
}

static void rewrite_transfer(struct rewriter *rewriter)
{
    static const struct scan_key keys[] = {SCAN_KEY("source"), SCAN_KEY("destinations"),
                                           SCAN_KEY("source_addresses"), SCAN_KEY("words"),
                                           SCAN_KEY("width")};
    static value_rewriter *const values[COUNT_OF(keys)] = {rewrite_tile, rewrite_destinations};
    rewrite_object(rewriter, keys, values, COUNT_OF(keys));
}

static void rewrite_transfers(struct rewriter *rewriter)
{
    rewrite_list(rewriter, rewrite_transfer);
}

static void rewrite_phase(struct rewriter *rewriter)
{
    static const struct scan_key keys[] = {SCAN_KEY("transfers")};
    static value_rewriter *const values[] = {rewrite_transfers};
    rewrite_object(rewriter, keys, values, COUNT_OF(keys));
}

static void rewrite_phases(struct rewriter *rewriter)
{
    rewrite_list(rewriter, rewrite_phase);
}

static void print_map(struct rewriter *rewriter)
{
    for (uint32_t tile = 0; tile < rewriter->tile_count; tile++)
        print_after(&rewriter->out, tile ? "," : "[", rewriter->to[tile]);
    print_text(&rewriter->out, "]");
    rewriter->has_map = true;
}

static void replace_map(struct rewriter *rewriter)
{
    copy_up_to(rewriter, rewriter->scan.at);
    scan_skip(&rewriter->scan);
    rewriter->copied = rewriter->scan.at;
    print_map(rewriter);
}

void snapshot_renumber_text(const char *text, size_t size, const uint16_t *to, uint32_t tile_count,
                            FILE *file)
{
    static const struct scan_key keys[] = {SCAN_KEY("phases"), SCAN_KEY("tile_map")};
    static value_rewriter *const values[] = {rewrite_phases, replace_map};
    const char *brace = memchr(text, '{', size); /* past any byte order mark */
    struct error unused;
    struct rewriter rewriter = {
        .scan = {.at = brace, .end = text + size, .max_depth = JSON_MAX_DEPTH, .error = &unused},
        .copied = brace,
        .to = to,
        .tile_count = tile_count,
    };
    print_begin(&rewriter.out, file);
    rewrite_object(&rewriter, keys, values, COUNT_OF(keys));
    assert(rewriter.scan.state == SCAN_OK);
    if (!rewriter.has_map) {
        copy_up_to(&rewriter, rewriter.scan.at - 1);
        print_text(&rewriter.out, ",\"tile_map\":");
        print_map(&rewriter);
    }
    copy_up_to(&rewriter, text + size);
    print_flush(&rewriter.out);
}
