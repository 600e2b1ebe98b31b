#include "common/schedule/strategy/booking.h"

#include "common/schedule/timing/lengths.h"

struct timetable booking_begin(struct work *work, const struct attempt *attempt)
{
    struct timetable table = timetable_create(work, attempt->problem);
    timetable_open(&table, attempt->component);
    return table;
}

void booking_end(const struct timetable *table, struct draft *draft)
{
    draft->horizon = table->horizon;
    draft->words = table->words;
    draft->steps = (draft->steps + table->steps) * TIMETABLE_STEPS;
}

void draft_note(struct timetable *table, struct draft *draft, uint32_t stream,
                const struct stream *copy, struct piece piece, int32_t start)
{
    bool to_all = copy->receiver_count == table->component->streams[stream].receiver_count;
    *APPEND(table->work, draft->bookings) = (struct booking){
        .stream = stream,
        .piece = piece,
        .start = start,
        .first_receiver = to_all ? NONE : draft->receivers.count,
        .receiver_count = copy->receiver_count,
    };
    for (uint32_t r = 0; !to_all && r < copy->receiver_count; r++)
        *APPEND(table->work, draft->receivers) = copy->receivers[r];
}

int32_t book_piece(struct timetable *table, struct draft *draft, uint32_t stream,
                   const struct stream *copy, struct piece piece, int32_t start)
{
    while (piece.words) {
        struct piece part = take_legal_part(copy, &piece, NULL);
        start = timetable_earliest(table, copy, &part, start);
        timetable_book(table, copy, &part, start);
        draft_note(table, draft, stream, copy, part, start);
        start += piece_items(copy, &part);
    }
    return start;
}

struct precedence *find_precedence(struct work *work, const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    struct precedence *all = ZEROED(work, struct precedence, component->stream_count);
    for (uint32_t s = component->stream_count; component->dependent && s--;) {
        const struct stream *stream = &component->streams[s];
        int64_t chain = 0;
        for (struct followers f = followers_of(attempt->problem, stream); f.next != f.end;
             f.next++) {
            struct precedence *follower =
                &all[dependent_stream(attempt->problem, component, *f.next)];
            chain = max_i64(chain, follower->chain);
            follower->leaders++;
        }
        all[s].chain = (int32_t)min_i64(chain + stream->items + stream->tail, MAX_HORIZON);
    }
    return all;
}
