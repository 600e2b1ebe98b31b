/*
 * Builds a tile's receives: its own selections, and the paired ones that its partner made for
 * both. These fix the cycle of every format and pointer, so the row's own must be exactly those.
 * Formats and pointers are walked apart, since short paired messages interleave them.
 */
#include <stdlib.h>

#include "common/base/util.h"
#include "common/verify/fault.h"
#include "common/verify/row.h"

struct receive_decoder {
    struct row *row;
    struct error *error;
    uint32_t lag;
    uint32_t pointers_taken, formats_taken;
    const struct selection *previous; /* of no items before the first */
    bool was_late;                    /* the partner wrote the mux for the previous one */
    uint32_t next_address;            /* where the previous one stopped */
};

#define RECEIVE_FAULT(receiver, rule, cycle, ...) \
    FAULT((receiver)->error, rule, (receiver)->row->tile, cycle, __VA_ARGS__)

static uint32_t selection_end(const struct selection *selection)
{
    return selection->start + selection->items;
}

/* R10: the cycles that must pass from one message's X + n to the next one's X. */
static uint32_t required_gap(const struct receive_decoder *receiver, const struct selection *next)
{
    const struct selection *previous = receiver->previous;
    if (previous->format == next->format)
        return 0;
    bool direction_changes = previous->format && next->format;
    return receiver->was_late || direction_changes ? receiver->lag : 1;
}

static bool check_gap(const struct receive_decoder *receiver, const struct selection *next)
{
    uint32_t earliest = selection_end(receiver->previous) + required_gap(receiver, next);
    if (receiver->previous->items && next->start < earliest)
        return RECEIVE_FAULT(receiver, "R10", next->start,
                             "the message from tile %u may not be selected before cycle %u",
                             next->source, earliest);
    return true;
}

/* The first format control that is still untaken, if it comes before `cycle`, is one too many. */
static bool check_no_format_before(const struct receive_decoder *receiver, uint32_t cycle)
{
    const struct controls *formats = &receiver->row->formats;
    const struct control *format = &formats->list[receiver->formats_taken];
    if (receiver->formats_taken < formats->count && format->cycle < cycle)
        return RECEIVE_FAULT(receiver, "R9", format->cycle,
                             "format %u is set where no paired message starts or ends",
                             format->value);
    return true;
}

/* `edge` is a paired message's X or X + n. */
static bool take_format(struct receive_decoder *receiver, uint32_t edge, uint32_t value)
{
    uint32_t cycle = edge + receiver->lag - 1;
    if (!check_no_format_before(receiver, cycle))
        return false;
    const struct controls *formats = &receiver->row->formats;
    const struct control *format = &formats->list[receiver->formats_taken];
    if (receiver->formats_taken == formats->count || format->cycle != cycle ||
        format->value != value)
        return RECEIVE_FAULT(receiver, "R9", cycle, "format %u is not set", value);
    receiver->formats_taken++;
    return true;
}

static bool take_formats(struct receive_decoder *receiver, const struct selection *next)
{
    const struct selection *previous = receiver->previous;
    if (previous->format == next->format && selection_end(previous) == next->start)
        return true;
    return (!previous->format || take_format(receiver, selection_end(previous), 0)) &&
           (!next->format || take_format(receiver, next->start, next->format));
}

static bool check_no_pointer_before(const struct receive_decoder *receiver, uint32_t cycle)
{
    const struct controls *pointers = &receiver->row->pointers;
    const struct control *pointer = &pointers->list[receiver->pointers_taken];
    if (receiver->pointers_taken < pointers->count && pointer->cycle < cycle)
        return RECEIVE_FAULT(receiver, "R4", pointer->cycle,
                             "a pointer is set where no write starts");
    return true;
}

static bool take_pointer(struct receive_decoder *receiver, const struct receive *receive,
                         uint64_t *address)
{
    if (!check_no_pointer_before(receiver, receive->start))
        return false;
    const struct row *row = receiver->row;
    const struct control *pointer = &row->pointers.list[receiver->pointers_taken];
    if (receiver->pointers_taken == row->pointers.count || pointer->cycle != receive->start) {
        *address = receiver->next_address;
        if (receive->paired || receiver->previous->format || !receiver->previous->items)
            return RECEIVE_FAULT(receiver, "R4", receive->start,
                                 "the message from tile %u needs a pointer", receive->source);
        return true;
    }
    if (pointer->shared && receive->paired)
        return RECEIVE_FAULT(receiver, "R6", receive->start,
                             "a paired message's pointer shares its cycle with a mux control");
    receiver->pointers_taken++;
    *address = row->table->incoming_bases[row->tile] + (uint64_t)pointer->value * WORD_BYTES;
    return true;
}

static bool take_address(struct receive_decoder *receiver, struct receive *receive)
{
    uint64_t address = 0;
    if (!take_pointer(receiver, receive, &address))
        return false;
    if (!memory_holds(address, receive_words(receive)))
        return RECEIVE_FAULT(receiver, "R1", receive->start,
                             "a write of %u words to 0x%llx leaves tile memory",
                             receive_words(receive), (unsigned long long)address);
    receive->address = (uint32_t)address;
    if (receive->paired && address % 8)
        return RECEIVE_FAULT(receiver, "R9", receive->start,
                             "a paired write to 0x%x is not 8-byte aligned", receive->address);
    receiver->next_address = receive->address + receive_words(receive) * WORD_BYTES;
    receiver->row->written_from = min_u32(receiver->row->written_from, receive->address);
    receiver->row->written_to = max_u32(receiver->row->written_to, receiver->next_address);
    return true;
}

static bool add_receive(struct receive_decoder *receiver, const struct selection *next, bool late)
{
    struct tile_timeline *timeline = receiver->row->timeline;
    struct receive *receive = &timeline->receives[timeline->receive_count++];
    bool paired = next->format;
    *receive = (struct receive){
        .start = next->start + receiver->lag + paired,
        .source = next->source,
        .items = next->items & 0x7fffU,
        .paired = paired,
    };
    if ((paired || receiver->previous->format) &&
        (!check_gap(receiver, next) || !take_formats(receiver, next)))
        return false;
    if (!take_address(receiver, receive))
        return false;
    receiver->previous = next;
    receiver->was_late = late;
    return true;
}

static bool add_receives(struct receive_decoder *receiver, const struct row *partner)
{
    const struct selection *own = receiver->row->selections;
    const struct selection *own_end = own + receiver->row->selection_count;
    const struct selection *shared = partner->selections;
    uint32_t shared_left = partner->paired_selection_count;
    while (own < own_end || shared_left) {
        while (shared_left && !shared->format)
            shared++;
        bool late = shared_left && (own == own_end || shared->start < own->start);
        shared_left -= late;
        if (!add_receive(receiver, late ? shared++ : own++, late))
            return false;
    }
    return true;
}

bool row_receive(struct row *row, const struct row *partner, struct error *error)
{
    size_t count = (size_t)row->selection_count + partner->paired_selection_count;
    struct receive_decoder receiver = {
        .row = row,
        .error = error,
        .lag = (uint32_t)row->timeline->site.lag,
        .previous = &(struct selection){0},
    };
    if (count) {
        row->timeline->receives = malloc(count * sizeof(struct receive));
        if (!row->timeline->receives)
            return error_no_memory(error);
        if (!add_receives(&receiver, partner))
            return false;
    }
    if (receiver.previous->format && !take_format(&receiver, selection_end(receiver.previous), 0))
        return false;
    return check_no_format_before(&receiver, UINT32_MAX) &&
           check_no_pointer_before(&receiver, UINT32_MAX);
}
