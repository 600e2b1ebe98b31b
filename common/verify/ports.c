/* What a tile's messages ask of each other, of its partner and of its row's length. */
#include "common/verify/fault.h"
#include "common/verify/row.h"

static uint32_t receive_settled(const struct receive *receive)
{
    return receive->start + receive->items + SETTLE_CYCLES;
}

static uint32_t elements_spanned_by_writes(const struct row *row)
{
    return row->timeline->receive_count
               ? memory_elements(row->written_from,
                                 (row->written_to - row->written_from) / WORD_BYTES)
               : 0;
}

/* Writes stay put, so a clash in any one iteration is a clash with the elements of them all. */
static bool check_elements(const struct row *row, struct error *error)
{
    const struct tile_timeline *timeline = row->timeline;
    uint32_t first = 0, written = elements_spanned_by_writes(row) & timeline->read_elements;
    for (uint32_t index = 0; written && index < timeline->send_count; index++) {
        const struct send *send = &timeline->sends[index];
        uint32_t elements = send_elements(row->table, send);
        if (!(elements & written))
            continue;
        while (first < timeline->receive_count &&
               receive_settled(&timeline->receives[first]) <= send->start)
            first++;
        for (uint32_t i = first; i < timeline->receive_count; i++) {
            const struct receive *receive = &timeline->receives[i];
            if (receive->start >= send->start + send->items)
                break;
            uint32_t common = elements & memory_elements(receive->address, receive_words(receive));
            if (common)
                return FAULT(error, "R7", row->tile,
                             send->start > receive->start ? send->start : receive->start,
                             "the send from cycle %u and the write from cycle %u overlap, and both "
                             "touch the element at 0x%x",
                             send->start, receive->start,
                             memory_element_start((uint32_t)__builtin_ctz(common)));
        }
    }
    return true;
}

static bool check_length(const struct row *row, struct error *error)
{
    const struct tile_timeline *timeline = row->timeline;
    uint32_t needed = timeline->send_count ? MIN_SENDER_CYCLES : 0;
    if (timeline->receive_count)
        needed = receive_settled(&timeline->receives[timeline->receive_count - 1]);
    if (row->cycles < needed)
        return FAULT(error, "R8", row->tile, row->cycles, "the row must last until cycle %u",
                     needed);
    return true;
}

static bool check_borrowed_lane(const struct row *row, const struct row *partner,
                                struct error *error)
{
    const struct tile_timeline *lender = partner->timeline;
    uint32_t next = 0;
    for (uint32_t i = 0; i < row->timeline->send_count; i++) {
        const struct send *send = &row->timeline->sends[i];
        if (!send_paired(send))
            continue;
        uint32_t end = send->start + send->items;
        if (!lender)
            return FAULT(error, "R9", row->tile, send->start,
                         "a tile with no partner sends paired");
        while (next < lender->send_count &&
               lender->sends[next].start + lender->sends[next].items <= send->start)
            next++;
        if (next < lender->send_count && lender->sends[next].start < end)
            return FAULT(error, "R9", partner->tile, lender->sends[next].start,
                         "the tile sends while tile %u borrows its lane, from cycle %u to %u",
                         row->tile, send->start, end);
        if (partner->cycles < end)
            return FAULT(error, "R9", partner->tile, partner->cycles,
                         "the row ends while tile %u borrows its lane, until cycle %u", row->tile,
                         end);
    }
    return true;
}

bool row_check_ports(const struct row *row, const struct row *partner, struct error *error)
{
    return check_elements(row, error) && check_length(row, error) &&
           (!row->sends_paired || check_borrowed_lane(row, partner, error));
}
