/*
 * Builds a tile's receives: its own selections, and the paired ones that its partner made for
 * both. These fix the cycle of every format and pointer, so the row's own must be exactly those.
 * Formats and pointers are walked apart, since short paired messages interleave them.
 */
#include <stdlib.h>

#include "common/verify/fault.h"
#include "common/verify/row.h"

struct arrival {
    struct selection selection;
    bool late;       /* the partner wrote the mux */
    uint32_t format; /* 0 for an unpaired message */
};

struct receiver {
    struct row *row;
    struct error *error;
    uint32_t lag;
    uint32_t pointers_taken, formats_taken;
    struct arrival previous; /* of no items before the first */
    uint32_t next_address;   /* where the previous one stopped */
};

#define RECEIVE_FAULT(receiver, rule, cycle, ...) \
    FAULT((receiver)->error, rule, (receiver)->row->tile, cycle, __VA_ARGS__)

static uint32_t arrival_end(const struct arrival *arrival)
{
    return arrival->selection.start + arrival->selection.items;
}

/* R10: the cycles that must pass from one message's X + n to the next one's X. */
static uint32_t required_gap(const struct receiver *receiver, const struct arrival *next)
{
    const struct arrival *previous = &receiver->previous;
    if (previous->format == next->format)
        return 0;
    bool direction_changes = previous->format && next->format;
    return previous->late || direction_changes ? receiver->lag : 1;
}

static bool check_gap(const struct receiver *receiver, const struct arrival *next)
{
    uint32_t earliest = arrival_end(&receiver->previous) + required_gap(receiver, next);
    if (receiver->previous.selection.items && next->selection.start < earliest)
        return RECEIVE_FAULT(receiver, "R10", next->selection.start,
                             "the message from tile %u may not be selected before cycle %u",
                             next->selection.source, earliest);
    return true;
}

/* The first format control that is still untaken, if it comes before `cycle`, is one too many. */
static bool check_no_format_before(const struct receiver *receiver, uint32_t cycle)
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
static bool take_format(struct receiver *receiver, uint32_t edge, uint32_t value)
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

static bool take_formats(struct receiver *receiver, const struct arrival *next)
{
    const struct arrival *previous = &receiver->previous;
    if (previous->format == next->format && arrival_end(previous) == next->selection.start)
        return true;
    return (!previous->format || take_format(receiver, arrival_end(previous), 0)) &&
           (!next->format || take_format(receiver, next->selection.start, next->format));
}

static bool check_no_pointer_before(const struct receiver *receiver, uint32_t cycle)
{
    const struct controls *pointers = &receiver->row->pointers;
    const struct control *pointer = &pointers->list[receiver->pointers_taken];
    if (receiver->pointers_taken < pointers->count && pointer->cycle < cycle)
        return RECEIVE_FAULT(receiver, "R4", pointer->cycle,
                             "a pointer is set where no write starts");
    return true;
}

static bool take_pointer(struct receiver *receiver, const struct receive *receive,
                         uint64_t *address)
{
    if (!check_no_pointer_before(receiver, receive->start))
        return false;
    const struct row *row = receiver->row;
    const struct control *pointer = &row->pointers.list[receiver->pointers_taken];
    if (receiver->pointers_taken == row->pointers.count || pointer->cycle != receive->start) {
        *address = receiver->next_address;
        if (receive->paired || receiver->previous.format || !receiver->previous.selection.items)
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

static bool take_address(struct receiver *receiver, struct receive *receive)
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
    return true;
}

static bool add_receive(struct receiver *receiver, struct selection selection, bool late)
{
    struct tile_timeline *timeline = receiver->row->timeline;
    struct arrival next = {.selection = selection, .late = late};
    if (selection.paired)
        next.format = site_direction(tile_site(selection.source), timeline->site);
    struct receive receive = {
        .start = selection.start + receiver->lag + selection.paired,
        .source = selection.source,
        .items = selection.items,
        .paired = selection.paired,
    };
    if (!check_gap(receiver, &next) || !take_formats(receiver, &next) ||
        !take_address(receiver, &receive))
        return false;
    timeline->receives[timeline->receive_count++] = receive;
    receiver->previous = next;
    return true;
}

static bool add_receives(struct receiver *receiver, const struct row *partner)
{
    const struct selection *own = receiver->row->selections;
    const struct selection *own_end = own + receiver->row->selection_count;
    const struct selection *shared = partner->selections;
    uint32_t shared_left = partner->paired_selection_count;
    while (own < own_end || shared_left) {
        while (shared_left && !shared->paired)
            shared++;
        bool late = shared_left && (own == own_end || shared->start < own->start);
        shared_left -= late;
        if (!add_receive(receiver, late ? *shared++ : *own++, late))
            return false;
    }
    return true;
}

bool row_receive(struct row *row, const struct row *partner, struct error *error)
{
    size_t count = (size_t)row->selection_count + partner->paired_selection_count;
    struct receiver receiver = {
        .row = row, .error = error, .lag = (uint32_t)row->timeline->site.lag};
    if (count) {
        row->timeline->receives = malloc(count * sizeof(struct receive));
        if (!row->timeline->receives)
            return error_no_memory(error);
        if (!add_receives(&receiver, partner))
            return false;
    }
    if (receiver.previous.format && !take_format(&receiver, arrival_end(&receiver.previous), 0))
        return false;
    return check_no_format_before(&receiver, UINT32_MAX) &&
           check_no_pointer_before(&receiver, UINT32_MAX);
}
