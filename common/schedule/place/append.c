/*
 * Each message of an order goes after the last on each of its ports, at the first cycle where no
 * control meets a send's start (R5) or another control (R6). Lengths that break those rules
 * wherever they are put are split. So this cannot fail, whatever order it is given.
 *
 * A mark beyond a port's last message is some other cycle's, and is ignored. That is also why the
 * search for a cycle always ends.
 */
#include "common/schedule/place/placer.h"
#include "common/schedule/timing/lengths.h"

enum { LAST_CONTROL = MAX_LAG + 1 }; /* comes at most this long after X + n */

enum { PREFETCHED_PIECES = 48, PIECES_A_LINE = 5, ADDRESSES_A_LINE = 15 };

/* How much of a stream has been placed. */
struct progress {
    uint32_t piece;
    uint32_t form;  /* 0 until it is known */
    uint16_t words; /* of that piece */
};

/*
 * R9: the cycle of the format 0 that ends a tile's last receive, or -1 if that is not paired. A
 * receive that joins it does away with that control, so it is marked only once the next has not.
 */
static inline int32_t open_format(const struct placer *placer, uint32_t tile)
{
    const struct tile_ports *ports = &placer->ports.tiles[tile];
    if (ports->mode == MODE_UNPAIRED || ports->mode == MODE_IDLE)
        return -1;
    return ports->receive_free + placer->problem->sites[tile].lag - 1;
}

static inline bool send_fits(const struct placer *placer, uint32_t source, int32_t start)
{
    return start > placer->ports.tiles[source].receive_free + LAST_CONTROL ||
           !(send_meets_control(&placer->marks[source], start) ||
             hits_send(open_format(placer, source), start));
}

/* Whether a receive's controls meet this kind of mark. If it joins the last, they share two. */
static inline bool meets_mark(const struct tile_marks *marks, enum mark mark,
                              const struct receiver *receiver, int32_t select, int32_t items,
                              bool joins, bool pointer)
{
    bool meets = false;
    if (!(receiver->mode & MODE_LATE))
        meets = (!joins && is_marked(marks, mark, select)) | is_marked(marks, mark, select + items);
    if (receiver->mode == MODE_UNPAIRED)
        return meets | (pointer & is_marked(marks, mark, select + receiver->lag));
    int32_t format = select + receiver->lag - 1;
    return meets | (!joins && is_marked(marks, mark, format)) | is_marked(marks, mark, format + 2) |
           is_marked(marks, mark, format + items);
}

/* Whether a receive's mux controls fall on a cycle. R10 keeps its other controls after it. */
static inline bool meets_cycle(int32_t cycle, const struct receiver *receiver, int32_t select,
                               int32_t items)
{
    return !(receiver->mode & MODE_LATE) && (cycle == select || cycle == select + items);
}

static inline bool receive_fits(const struct placer *placer, const struct piece *piece,
                                const struct receiver *receiver, int32_t start, int32_t items)
{
    const struct tile_marks *marks = &placer->marks[receiver->tile];
    const struct tile_ports *ports = &placer->ports.tiles[receiver->tile];
    int32_t select = start + receiver->route;
    bool joins = select == ports->receive_free && ports->mode != MODE_IDLE;
    if (select <= ports->send_free && meets_mark(marks, MARK_SEND, receiver, select, items, joins,
                                                 needs_pointer(&placer->ports, piece, receiver)))
        return false;
    bool alone = receiver->mode != MODE_UNPAIRED || select <= marks->alone_until;
    if (!alone || select > ports->receive_free + LAST_CONTROL)
        return true;
    return !meets_mark(marks, MARK_CONTROL, receiver, select, items, joins, false) &&
           (joins || !meets_cycle(open_format(placer, receiver->tile), receiver, select, items));
}

static inline bool fits_at(const struct placer *placer, const struct stream *stream,
                           const struct piece *piece, int32_t start)
{
    if (!send_fits(placer, stream->source, start))
        return false;
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        if (!receive_fits(placer, piece, &stream->receivers[r], start, piece_items(stream, piece)))
            return false;
    return true;
}

static inline void mark_receive(struct placer *placer, const struct piece *piece,
                                const struct receiver *receiver, int32_t start, int32_t items)
{
    struct tile_marks *marks = &placer->marks[receiver->tile];
    int32_t select = start + receiver->route, format = select + receiver->lag - 1;
    bool joins = select == placer->ports.tiles[receiver->tile].receive_free && select > 1;
    if (!joins && marks->alone_until && open_format(placer, receiver->tile) >= 0)
        mark_control(marks, open_format(placer, receiver->tile));
    if (!(receiver->mode & MODE_LATE)) {
        if (!joins)
            mark_control(marks, select);
        mark_control(marks, select + items);
    }
    if (receiver->mode == MODE_UNPAIRED) {
        if (needs_pointer(&placer->ports, piece, receiver))
            mark_control(marks, select + receiver->lag);
        return;
    }
    if (!joins)
        mark_control(marks, format);
    mark_control(marks, format + 2);
    marks->alone_until = max_i32(marks->alone_until, format + max_i32(items, 2));
}

/* From `start` on, which the ports must allow. Returns S + n. */
static inline int32_t place_message(struct placer *placer, const struct stream *stream,
                                    const struct piece *piece, int32_t start, uint32_t form)
{
    int32_t items = piece_items(stream, piece);
    while (!fits_at(placer, stream, piece, start))
        start++;
    commit_send(&placer->ports, stream, piece, start);
    mark_send(&placer->marks[stream->source], start);
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        mark_receive(placer, piece, &stream->receivers[r], start, items);
    commit_receives(&placer->ports, stream, piece, start + items);
    placer_add(placer, stream, piece, start, form);
    return start + items;
}

/* Takes a run's next message from its stream, and from the run's items. */
static inline struct piece take_message(const struct placer *placer, const struct stream *stream,
                                        struct progress *progress, int32_t *items)
{
    struct piece piece = piece_after(stream->pieces[progress->piece], progress->words);
    int32_t left = piece_items(stream, &piece);
    int32_t length = legal_length(stream, min_i32(*items, left), placer->strict);
    piece.words = (uint16_t)(length << stream->paired);
    progress->piece += length == left;
    progress->words = length == left ? 0 : (uint16_t)(progress->words + piece.words);
    *items -= length;
    return piece;
}

struct plan_room room_for_runs(const struct placer *placer, const struct component *component,
                               const struct draft *draft)
{
    struct progress *all = ZEROED(placer->work, struct progress, component->stream_count);
    struct plan_room room = {0};
    for (uint32_t s = 0; s < component->stream_count; s++)
        room.subset_size += subset_size_of(&component->streams[s]);
    for (uint32_t i = 0; i < draft->runs.count; i++) {
        struct run run = draft->runs.items[i];
        const struct stream *stream = &component->streams[run.stream];
        if (run.items == stream->items && stream->receiver_count == 1 && !placer->strict) {
            room.messages += stream->piece_count; /* any length is legal for these */
            continue;
        }
        for (; run.items; room.messages++)
            take_message(placer, stream, &all[run.stream], &run.items);
    }
    return room;
}

/* Unless elements are contested, each message of a run can start where the last ended. */
static void place_run(struct placer *placer, const struct stream *stream, struct progress *progress,
                      int32_t items, bool contested)
{
    for (int32_t start = -1; items && placer->ports.horizon <= MAX_HORIZON;) {
        struct piece piece = take_message(placer, stream, progress, &items);
        if (start < 0 || contested)
            start = ports_earliest(&placer->ports, stream, &piece);
        start = place_message(placer, stream, &piece, start, progress->form);
    }
}

/*
 * The commonest case by far: unicast pieces that go whole, where neither R6 nor R7 applies. It
 * does as place_run would, with the two ports in registers. Returns the items that are left.
 */
static int32_t place_plain_pieces(struct placer *placer, const struct stream *stream,
                                  struct progress *progress, int32_t items)
{
    const struct receiver receiver = *stream->receivers, unpaired = {.lag = receiver.lag};
    const struct tile_marks from = placer->marks[stream->source], to = placer->marks[receiver.tile];
    struct tile_ports *sender = &placer->ports.tiles[stream->source];
    struct tile_ports *listener = &placer->ports.tiles[receiver.tile];
    const uint32_t *addresses =
        placer->problem->shape->phase->destination_addresses + receiver.rank;
    const int32_t last_control = sender->receive_free + LAST_CONTROL,
                  last_send = listener->send_free;
    const struct piece *first = &stream->pieces[progress->piece], *piece = first;
    int32_t start = ports_earliest(&placer->ports, stream, piece), shortest = placer->shortest;
    int32_t marked = listener->mode == MODE_IDLE ? 0 : listener->receive_free;
    uint32_t next_address = listener->next_address, form = progress->form;
    struct message *message = placer->next;
    for (; items && piece->words <= items; piece++) {
        int32_t length = piece->words, select;
        uint32_t address =
            addresses[piece->first_destination] + piece->offset * (uint32_t)WORD_BYTES;
        bool pointer = address != next_address;
        for (;; start++) {
            select = start + receiver.route;
            if (start <= last_control && send_meets_control(&from, start))
                continue;
            if (select > last_send ||
                !meets_mark(&to, MARK_SEND, &unpaired, select, length, select == marked, pointer))
                break;
        }
        mark_send(&from, start);
        if (select != marked)
            mark_control(&to, select);
        mark_control(&to, marked = select + length);
        mark_if(&to, MARK_CONTROL, select + receiver.lag, pointer);
        *message++ = (struct message){piece->transfer, start, piece->offset, piece->words, form};
        next_address = address + (uint32_t)length * WORD_BYTES;
        shortest = min_i32(shortest, length);
        start += length;
        items -= length;
    }
    if (piece == first)
        return items;
    commit_send(&placer->ports, stream, &piece[-1], start - piece[-1].words);
    commit_receives(&placer->ports, stream, &piece[-1], start);
    progress->piece += (uint32_t)(piece - first);
    placer->next = message;
    placer->shortest = shortest;
    return items;
}

static void place_unicast_run(struct placer *placer, const struct stream *stream,
                              struct progress *progress, int32_t items)
{
    if (progress->words) { /* first the rest of a piece that was cut */
        int32_t rest = min_i32(items, stream->pieces[progress->piece].words - progress->words);
        place_run(placer, stream, progress, rest, false);
        items -= rest;
    }
    if (items)
        items = place_plain_pieces(placer, stream, progress, items);
    if (items)
        place_run(placer, stream, progress, items, false);
}

/* Runs jump about in the phase, so each step of fetching one is begun a few runs ahead. */
ALWAYS_INLINE void prefetch_runs(const struct placer *placer, const struct stream *streams,
                                 const struct run *next, const struct run *end)
{
    if (end - next <= 6)
        return;
    __builtin_prefetch(&streams[next[6].stream]);
    const struct stream *soon = &streams[next[4].stream];
    for (uint32_t i = 0; i < min_u32(soon->piece_count, PREFETCHED_PIECES); i += PIECES_A_LINE)
        __builtin_prefetch(&soon->pieces[i]);
    __builtin_prefetch(streams[next[4].stream].receivers);
    const uint32_t *addresses = placer->ports.shape->phase->destination_addresses;
    soon = &streams[next[2].stream];
    for (uint32_t i = 0; i < min_u32(soon->piece_count, PREFETCHED_PIECES); i += ADDRESSES_A_LINE)
        __builtin_prefetch(&addresses[soon->pieces[i].first_destination]);
    int32_t start = placer->ports.tiles[soon->source].send_free;
    prefetch_marks(&placer->marks[soon->source], start);
    prefetch_marks(&placer->marks[soon->receivers->tile], start);
}

static bool is_plain(const struct placer *placer, const struct stream *stream)
{
    const struct receiver *receiver = stream->receivers;
    return stream->receiver_count == 1 && !stream->contested && !stream->writes_contested &&
           !placer->marks[receiver->tile].alone_until && open_format(placer, stream->source) < 0;
}

int32_t append_runs(struct placer *placer, const struct component *component,
                    const struct draft *draft)
{
    struct progress *all = ZEROED(placer->work, struct progress, component->stream_count);
    const struct run *end = draft->runs.items + draft->runs.count;
    placer->ports.horizon = 0;
    for (const struct run *run = draft->runs.items;
         run < end && placer->ports.horizon <= MAX_HORIZON; run++) {
        const struct stream *stream = &component->streams[run->stream];
        struct progress *progress = &all[run->stream];
        work_poll(placer->work);
        prefetch_runs(placer, component->streams, run, end);
        if (!progress->form && (stream->partial || stream->paired))
            progress->form = placer_form(placer, stream);
        if (is_plain(placer, stream))
            place_unicast_run(placer, stream, progress, run->items);
        else
            place_run(placer, stream, progress, run->items, component->contested);
    }
    return placer->ports.horizon;
}
