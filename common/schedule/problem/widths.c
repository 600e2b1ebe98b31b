/*
 * Variants of a problem at other widths.
 *
 * A paired message takes half the time on its receivers, and as much lane time as before, so it
 * pays where receivers are the bottleneck. R9 wants whole pairs and aligned addresses. A receiver
 * without its partner can be sent an unpaired copy, and a word at either end can go on its own.
 */
#include "common/base/util.h"
#include "common/schedule/problem/problem.h"

struct chooser {
    struct work *work;
    struct problem *problem;
    enum width_rule rule;
    bool keep_transfers;
    int64_t *loads; /* by tile: the items that it receives in the snapshot */
    int64_t busy;   /* under WIDTHS_BUSIEST, only a load above this is worth a borrowed lane */
    bool changed;
};

struct receivers {
    struct receiver *items;
    uint16_t count;
};

struct pieces {
    LIST(struct piece) list;
};

static void add_stream(struct chooser *chooser, const struct stream *from,
                       struct receivers receivers, const struct piece *pieces, uint32_t piece_count,
                       bool paired)
{
    struct work *work = chooser->work;
    if (!receivers.count || !piece_count)
        return;
    struct stream stream = {
        .pieces = pieces,
        .piece_count = piece_count,
        .receivers = work_copy(work, &work->scratch, receivers.items,
                               receivers.count * sizeof *receivers.items),
        .receiver_count = receivers.count,
        .source = from->source,
        .paired = paired,
    };
    problem_add_stream(work, chooser->problem, stream);
}

static void split_receivers(struct work *work, const struct stream *stream, struct receivers *pairs,
                            struct receivers *singles)
{
    *pairs = (struct receivers){NEW(work, struct receiver, stream->receiver_count), 0};
    *singles = (struct receivers){NEW(work, struct receiver, stream->receiver_count), 0};
    const struct receiver *end = stream->receivers + stream->receiver_count;
    for (const struct receiver *r = stream->receivers; r < end; r++) {
        if (r + 1 < end && r[1].tile == tile_partner(r->tile)) {
            pairs->items[pairs->count++] = *r++;
            pairs->items[pairs->count++] = *r;
        } else {
            singles->items[singles->count++] = *r;
        }
    }
}

static bool wants_pairing(const struct chooser *chooser, const struct stream *stream,
                          struct receivers pairs, struct receivers singles)
{
    if (!pairs.count || tile_partner(stream->source) >= chooser->problem->shape->phase->tile_count)
        return false;
    if (singles.count && (chooser->rule == WIDTHS_WHOLE_PAIRS || chooser->keep_transfers ||
                          singles.count > MOST_COPIES))
        return false;
    if (singles.count == 1 && singles.items->tile == stream->source)
        return false; /* R2: the copy would have no receiver but its sender */
    bool busy = chooser->rule != WIDTHS_BUSIEST;
    for (uint32_t r = 0; r < pairs.count; r++)
        busy |= chooser->loads[pairs.items[r].tile] > chooser->busy;
    return busy;
}

/* The part of a piece that can go paired; it may have no words. */
static struct piece pairable_part(const struct chooser *chooser, struct piece piece,
                                  struct receivers pairs)
{
    const struct phase *phase = chooser->problem->shape->phase;
    const struct transfer *transfer = &phase->transfers[piece.transfer];
    uint32_t first = phase_source_address(phase, transfer, 0), differ = 0;
    for (uint32_t i = 1; i < transfer->source_count; i++)
        differ |= first ^ phase_source_address(phase, transfer, i);
    for (uint32_t r = 0; r < pairs.count; r++)
        differ |= first ^ write_address(phase, &piece, &pairs.items[r]);
    struct piece part = piece;
    part.offset = first / WORD_BYTES % 2;
    part.words = (uint16_t)((piece.words - part.offset) & ~1);
    bool may_split = piece.words >= LEAST_SPLIT_WORDS && !chooser->keep_transfers;
    if (differ & WORD_BYTES || part.words < LEAST_PAIRED_WORDS ||
        (part.words < piece.words && !may_split))
        part.words = 0;
    return part;
}

static void add_part(struct work *work, struct pieces *pieces, struct piece piece, int start,
                     int end)
{
    piece.offset = (uint16_t)start;
    piece.words = (uint16_t)(end - start);
    if (piece.words)
        *APPEND(work, pieces->list) = piece;
}

/* False if it has added nothing. */
static bool add_paired(struct chooser *chooser, const struct stream *stream)
{
    struct work *work = chooser->work;
    struct receivers pairs, singles, all = {stream->receivers, stream->receiver_count};
    split_receivers(work, stream, &pairs, &singles);
    if (!wants_pairing(chooser, stream, pairs, singles))
        return false;
    struct pieces wide = {0}, narrow = {0};
    for (const struct piece *piece = stream->pieces; piece < stream->pieces + stream->piece_count;
         piece++) {
        struct piece part = pairable_part(chooser, *piece, pairs);
        int start = part.words ? part.offset : 0, end = start + part.words;
        add_part(work, &narrow, *piece, 0, start);
        add_part(work, &wide, *piece, start, end);
        add_part(work, &narrow, *piece, end, piece->words);
    }
    if (!wide.list.count)
        return false;
    add_stream(chooser, stream, pairs, wide.list.items, wide.list.count, true);
    add_stream(chooser, stream, singles, wide.list.items, wide.list.count, false);
    add_stream(chooser, stream, all, narrow.list.items, narrow.list.count, false);
    return true;
}

static bool add_narrowed(struct chooser *chooser, const struct stream *stream)
{
    if (stream->paired)
        add_stream(chooser, stream, (struct receivers){stream->receivers, stream->receiver_count},
                   stream->pieces, stream->piece_count, false);
    return stream->paired;
}

static void weigh_receivers(struct chooser *chooser, const struct problem *base)
{
    chooser->loads = ZEROED(chooser->work, int64_t, base->shape->phase->tile_count);
    chooser->busy = base->endpoint_bound * BUSY_PERCENT / 100;
    for (uint32_t s = 0; s < base->streams.count; s++)
        for (uint32_t r = 0; r < base->streams.items[s].receiver_count; r++)
            chooser->loads[base->streams.items[s].receivers[r].tile] +=
                base->streams.items[s].items;
}

struct problem *problem_with_widths(struct work *work, const struct problem *base,
                                    enum width_rule rule, bool keep_transfers)
{
    static const char *const names[WIDTH_RULES] = {"+pairs", "+pairs+copies", "+busy-pairs",
                                                   "+narrow"};
    struct arena mark = work->scratch;
    struct chooser chooser = {
        work, problem_variant(work, base, names[rule]), rule, keep_transfers, NULL, 0, false};
    weigh_receivers(&chooser, base);
    for (uint32_t s = 0; s < base->streams.count; s++) {
        const struct stream *stream = &base->streams.items[s];
        bool changed = false;
        if (rule == WIDTHS_NARROW)
            changed = add_narrowed(&chooser, stream);
        else if (stream->receiver_count > 1 && !stream->paired && !stream->dependent)
            changed = add_paired(&chooser, stream);
        if (!changed)
            *APPEND(work, chooser.problem->streams) = *stream;
        chooser.changed |= changed;
    }
    if (!chooser.changed) {
        arena_rewind(&work->scratch, mark);
        return NULL;
    }
    chooser.problem->has_new_widths = true;
    problem_complete(work, chooser.problem);
    if (rule == WIDTHS_WITH_COPIES)
        chooser.problem->cluster_items = longest_cluster(work, chooser.problem);
    return chooser.problem;
}
