/*
 * The back-to-back strategy, for multicasts whose receivers also send from the element that they
 * write, as in an all-gather in place.
 *
 * Under R7, waiting for each sender's element costs a whole latency for each multicast. Here the
 * sends are timed as families would time them if R7 did not hold. The few tiles that are sending
 * when a multicast arrives are left out of it, and their copies are dispatched afterwards.
 */
#include "common/schedule/strategy/dispatch.h"
#include "common/schedule/timing/lengths.h"
#include "common/schedule/timing/ports.h"

struct timed_send {
    uint32_t stream;
    const struct piece *piece;
    int32_t start;
    bool booked;
};

struct back_to_back {
    const struct attempt *attempt;
    struct timetable table;
    LIST(struct timed_send) sends;
    LIST(struct delivery) missed;
};

static struct component without_contests(struct work *work, const struct component *component)
{
    struct component copy = *component;
    struct stream *streams = work_copy(work, &work->scratch, component->streams,
                                       component->stream_count * sizeof *streams);
    for (struct stream *stream = streams; stream < streams + copy.stream_count; stream++) {
        stream->contested = stream->writes_contested = false;
    }
    copy.streams = streams;
    copy.contested = false;
    return copy;
}

/* Books the sends alone, as an order that cuts no piece would have them. */
static void book_sends(struct back_to_back *b, const struct component *relaxed,
                       const struct draft *order)
{
    struct work *work = b->table.work;
    struct ports ports = ports_for_component(work, b->attempt->problem->shape, relaxed);
    uint32_t *sent = ZEROED(work, uint32_t, relaxed->stream_count);
    for (uint32_t i = 0; i < order->runs.count; i++) {
        struct run run = order->runs.items[i];
        const struct stream *stream = &b->attempt->component->streams[run.stream];
        while (run.items > 0) {
            const struct piece *piece = &stream->pieces[sent[run.stream]++];
            int32_t items = piece_items(stream, piece);
            struct timed_send send = {run.stream, piece, 0, false};
            if (stream->divisible && legal_length(stream, items, NULL) == items) {
                send.start = ports_append(&ports, &relaxed->streams[run.stream], piece);
                send.booked = true;
                timetable_book_send(&b->table, stream, piece, send.start);
            }
            *APPEND(work, b->sends) = send;
            run.items -= items;
        }
    }
}

static void book_receives(struct back_to_back *b, struct timed_send send, struct draft *draft,
                          struct receiver *heard, struct receiver *missed)
{
    struct work *work = b->table.work;
    const struct stream *stream = &b->attempt->component->streams[send.stream];
    struct stream copy = *stream, rest = *stream;
    uint32_t unit = 1U + stream->paired;
    copy.receivers = heard;
    copy.receiver_count = rest.receiver_count = 0;
    for (const struct receiver *r = stream->receivers;
         r < stream->receivers + stream->receiver_count; r += unit) {
        bool fits =
            send.booked && timetable_can_receive(&b->table, send.piece, r, unit, send.start);
        for (uint32_t i = 0; i < unit; i++) {
            if (fits) {
                timetable_book_receive(&b->table, send.piece, &r[i], send.start);
                heard[copy.receiver_count++] = r[i];
            } else {
                missed[rest.receiver_count++] = r[i];
            }
        }
    }
    if (copy.receiver_count)
        draft_note(&b->table, draft, send.stream, &copy, *send.piece, send.start);
    if (!rest.receiver_count)
        return;
    rest.receivers = work_copy(work, &work->scratch, missed, rest.receiver_count * sizeof *missed);
    rest.pieces = send.piece;
    rest.piece_count = 1;
    rest.items = piece_items(stream, send.piece);
    *APPEND(work, b->missed) =
        (struct delivery){work_copy(work, &work->scratch, &rest, sizeof rest), send.stream};
}

static void run_back_to_back(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    struct component relaxed = without_contests(work, attempt->component);
    struct attempt first = *attempt;
    struct draft order = {0};
    first.component = &relaxed;
    first.tuning.reach = PLANNER_REACH;
    strategy_families.run(work, &first, &order);
    draft->steps = order.steps;
    draft->horizon = order.horizon;
    if (order.horizon > attempt->limit)
        return;

    struct back_to_back b = {.attempt = attempt, .table = booking_begin(work, attempt)};
    struct receiver *heard = NEW(work, struct receiver, relaxed.tile_count);
    struct receiver *missed = NEW(work, struct receiver, relaxed.tile_count);
    book_sends(&b, &relaxed, &order);
    for (uint32_t i = 0; i < b.sends.count; i++) {
        work_poll(work);
        book_receives(&b, b.sends.items[i], draft, heard, missed);
    }
    dispatch_deliveries(&b.table, attempt, b.missed.items, b.missed.count, draft);
    booking_end(&b.table, draft);
}

static bool suits(const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    return !component->dependent && component->divisible && component->contested &&
           !attempt->keep_transfers;
}

const struct strategy strategy_back_to_back = {
    .name = "back-to-back",
    .run = run_back_to_back,
    .suits = suits,
    .usual = {.word_price = 1, .reach = DISPATCH_REACH},
    .seeded = true,
};
