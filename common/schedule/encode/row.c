/*
 * The receives become a list of controls in the order of time. The row then walks through the
 * sends and the idle stretches between them, and starts a new instruction at each control.
 */
#include "common/schedule/encode/row.h"

#include <string.h>

#include "common/base/util.h"
#include "common/machine/instruction.h"
#include "common/schedule/problem/problem.h"

/* Each list of controls ends with one at this cycle. */
enum { NEVER = INT32_MAX };

struct row_control {
    int32_t cycle;
    uint32_t value;
};

enum { MUXES_PER_RECEIVE = 2, PICS_PER_RECEIVE = 3 };

struct row_in_progress {
    struct row_writer *writer;
    uint32_t *first, *next; /* the row's words so far */
    uint32_t *after_double; /* just past the last sendpicp, or `first` */
    const struct row_control *mux, *pic;
    int32_t next_control; /* the cycle of the earlier of those */
    int32_t cycle;        /* where the words so far end */
    bool repeats;         /* so a send may need a patch */
};

void row_writer_reserve(struct row_writer *writer, const struct row_traffic *tiles, uint32_t count)
{
    size_t words = 0, most_receives = 0;
    for (const struct row_traffic *t = tiles; t < tiles + count; t++) {
        /* A control or a send takes at most a word and two of waiting or sending on. */
        words += 3 * ((size_t)t->send_count + t->receive_count * (size_t)5) + 2;
        most_receives = max_u32((uint32_t)most_receives, t->receive_count);
        int32_t last = max_i32(t->send_count ? t->sends[t->send_count - 1].start : 0,
                               t->receive_count ? t->receives[t->receive_count - 1].select : 0);
        words += (size_t)max_i32(last, t->lent_until) / MAX_DELAY_CYCLES + 1;
    }
    writer->words = NEW(writer->work, uint32_t, words);
    writer->controls = NEW(writer->work, struct row_control,
                           most_receives * (MUXES_PER_RECEIVE + PICS_PER_RECEIVE) + 2);
}

/* R9: a message of one item has its format 0 before its pointer, and the next may come between. */
static struct row_control *add_pic(struct row_control *first, struct row_control *end,
                                   struct row_control pic)
{
    struct row_control *at = end;
    for (; at > first && at[-1].cycle > pic.cycle; at--)
        at[0] = at[-1];
    *at = pic;
    return end + 1;
}

static uint32_t receive_mode(const struct row_receive *receive)
{
    return receive->target >> TARGET_MODE_SHIFT;
}

static struct row_control *add_paired_pics(struct row_control *first, struct row_control *end,
                                           const struct row_receive *receive, int32_t lag,
                                           bool joins_last, bool joins_next)
{
    int32_t format = receive->select + lag - 1;
    if (!joins_last)
        end = add_pic(first, end,
                      (struct row_control){format, PIC_FORMAT + receive_mode(receive) % 4});
    end = add_pic(first, end, (struct row_control){format + 2, receive->target % PIC_FORMAT});
    if (!joins_next)
        end = add_pic(first, end, (struct row_control){format + receive->items, PIC_FORMAT});
    return end;
}

/* The ends of both lists, as they are being made. */
struct control_lists {
    struct row_control *mux, *pic;
    int32_t settled; /* the cycle at which the last write has; negative if receives overlap */
};

/* R3 and R4 */
static struct control_lists list_unpaired(struct control_lists lists,
                                          const struct row_traffic *traffic)
{
    const struct row_receive *receive = traffic->receives, *last = receive + traffic->receive_count;
    int32_t end = 0, lag = traffic->lag;
    uint32_t continues_at = NONE;
    for (; receive < last; receive++) {
        struct row_receive next = *receive;
        if (next.select < end)
            return (struct control_lists){lists.mux, lists.pic, -1};
        if (next.select > end && end)
            *lists.mux++ = (struct row_control){end, MUX_NEUTRAL};
        *lists.mux++ = (struct row_control){next.select, next.mux};
        if (next.target != continues_at)
            *lists.pic++ = (struct row_control){next.select + lag, next.target};
        continues_at = next.target + next.items;
        end = next.select + next.items;
    }
    *lists.mux++ = (struct row_control){end, MUX_NEUTRAL};
    lists.settled = end + lag + SETTLE_CYCLES;
    return lists;
}

/* R3, R4 and R9 */
static struct control_lists list_mixed(struct control_lists lists,
                                       const struct row_traffic *traffic)
{
    const struct row_receive *last = traffic->receives + traffic->receive_count;
    struct row_control *pics = lists.pic;
    int32_t end = 0, lag = traffic->lag, paired = 0;
    uint32_t continues_at = NONE;
    bool joins_last = false;
    for (const struct row_receive *receive = traffic->receives; receive < last; receive++) {
        uint32_t mode = receive_mode(receive);
        if (receive->select < end)
            return (struct control_lists){lists.mux, lists.pic, -1};
        end = receive->select + receive->items;
        bool joins_next = receive + 1 < last && receive[1].select == end;
        if (!(mode & MODE_LATE)) {
            *lists.mux++ = (struct row_control){receive->select, receive->mux};
            *lists.mux = (struct row_control){end, MUX_NEUTRAL | (receive->mux & MUX_PAIRED)};
            lists.mux += !joins_next;
        }
        paired = mode != MODE_UNPAIRED;
        if (paired) {
            lists.pic = add_paired_pics(pics, lists.pic, receive, lag, joins_last, joins_next);
            continues_at = NONE;
        } else {
            *lists.pic = (struct row_control){receive->select + lag, receive->target};
            lists.pic += receive->target != continues_at;
            continues_at = receive->target + receive->items;
        }
        joins_last = joins_next;
    }
    lists.settled = end + lag + paired + SETTLE_CYCLES;
    return lists;
}

/* Returns the cycle at which the last write has settled, or -1 if the receives cannot be made. */
__attribute__((noinline)) static int32_t list_controls(struct row_control *muxes,
                                                       struct row_control *pics,
                                                       const struct row_traffic *traffic)
{
    struct control_lists lists = {muxes, pics, 0};
    if (traffic->receive_count && traffic->receives[0].select < 1)
        return -1;
    if (traffic->receives_paired)
        lists = list_mixed(lists, traffic);
    else if (traffic->receive_count)
        lists = list_unpaired(lists, traffic);
    lists.mux->cycle = lists.pic->cycle = NEVER;
    return lists.settled;
}

static void find_next_control(struct row_in_progress *row)
{
    row->next_control = min_i32(row->mux->cycle, row->pic->cycle);
}

static uint32_t take_mux(struct row_in_progress *row)
{
    uint32_t value = row->mux++->value;
    find_next_control(row);
    return value;
}

static uint32_t take_pic(struct row_in_progress *row)
{
    uint32_t value = row->pic++->value;
    find_next_control(row);
    return value;
}

static void put(struct row_in_progress *row, uint32_t word, int32_t cycles)
{
    *row->next++ = word;
    row->cycle += cycles;
}

enum { SEND_CYCLES_SHIFT = 21, SEND_CYCLES_MASK = 63 << SEND_CYCLES_SHIFT, SCTL_MASK = 7 };

static uint32_t sending_cycles(uint32_t word)
{
    return ((word & SEND_CYCLES_MASK) >> SEND_CYCLES_SHIFT) + 1;
}

/* The sctl in force at a word of a message: sendpic alone does not repeat it. */
static uint32_t sctl_at(const struct row_in_progress *row, const uint32_t *word)
{
    for (;; word--) {
        if (word + 1 == row->after_double)
            return word[-1] & SCTL_MASK;
        if ((*word & ~(uint32_t)SEND_CYCLES_MASK) >> 20 != OP_SENDPIC >> 20)
            return *word & SCTL_MASK;
    }
}

/* Rewrites a one-word instruction as two that do the same, if it lasts long enough. */
static bool halve(const struct row_in_progress *row, const uint32_t *at, uint32_t halves[2])
{
    uint32_t word = *at, cycles;
    if (word < OP_DELAYPIC) {
        cycles = word - OP_DELAY + 1;
        halves[0] = word_delay(1);
        halves[1] = word - 1;
    } else if (word < OP_SENDOFF) {
        uint32_t shift = word < OP_DELAYXPIC ? 19 : 14;
        cycles = (word % (1U << 26) >> shift) + 1;
        halves[0] = word_delay(1);
        halves[1] = word - (1U << shift);
    } else if (word < OP_SEND && !(word & (OP_SENDPIC - OP_SENDOFF))) {
        cycles = sending_cycles(word) + (word >> 14) % 64 * 64;
        halves[0] = word_sendoff(1, word & SCTL_MASK);
        halves[1] = word_sendoff(cycles - 1, word & SCTL_MASK);
    } else {
        cycles = sending_cycles(word);
        halves[0] = word & ~(uint32_t)SEND_CYCLES_MASK;
        halves[1] = cycles > 1 ? word_sendoff(cycles - 1, sctl_at(row, at)) : 0;
    }
    return cycles > 1;
}

static void insert(struct row_in_progress *row, uint32_t *at, uint32_t word)
{
    memmove(at + 1, at, (size_t)(row->next++ - at) * sizeof *at);
    *at = word;
    struct row_writer *writer = row->writer;
    uint32_t offset = (uint32_t)(at - writer->words);
    for (uint32_t i = writer->patches.count; i-- && writer->patches.items[i].offset >= offset;)
        writer->patches.items[i].offset++;
}

/* R1: makes the row a word longer, after its last sendpicp, with no change to what it does. */
__attribute__((noinline)) static bool add_a_word(struct row_in_progress *row)
{
    for (uint32_t *at = row->next; at > row->after_double; at--) {
        uint32_t halves[2];
        if (halve(row, at - 1, halves)) {
            at[-1] = halves[0];
            insert(row, at, halves[1]);
            return true;
        }
    }
    uint32_t *last = row->after_double;
    if (last == row->first || sending_cycles(last[-2]) == 1)
        return false;
    uint32_t rest = sending_cycles(last[-2]) - 1, sctl = last[-2] & SCTL_MASK;
    last[-2] &= ~(uint32_t)SEND_CYCLES_MASK;
    insert(row, last, sctl ? word_sendoff(rest, sctl) : word_delay(rest));
    return true;
}

static inline void note_patch(struct row_in_progress *row, const struct row_send *send)
{
    struct row_writer *writer = row->writer;
    const struct phase *phase = writer->phase;
    if (row->repeats && transfer_is_patched(phase, &phase->transfers[send->transfer]))
        *APPEND(writer->work, writer->patches) =
            (struct row_patch){(uint32_t)(row->next - writer->words), send->transfer};
}

/* A sendpicp of both next controls. `send` is NULL while the tile is idle. */
static bool put_double(struct row_in_progress *row, const struct row_send *send, uint32_t controls,
                       int32_t cycles)
{
    if ((row->next - row->first) % 2) {
        struct row_in_progress copy = *row; /* so that the row itself can stay in registers */
        if (!add_a_word(&copy))
            return false;
        row->next++;
    }
    if (send)
        note_patch(row, send);
    uint32_t item = send ? send->item + (uint32_t)(row->cycle - send->start) : 0;
    put(row, word_sendpicp((uint32_t)cycles, item, send ? send->sctl : 0), cycles);
    put(row, controls, 0);
    row->after_double = row->next;
    return true;
}

static uint32_t take_double(struct row_in_progress *row)
{
    uint32_t mux = take_mux(row);
    return word_sendpicp_controls(mux, take_pic(row));
}

static void wait_until(struct row_in_progress *row, int32_t cycle)
{
    while (__builtin_expect(row->cycle < cycle, 0)) {
        int32_t cycles = min_i32(cycle - row->cycle, MAX_DELAY_CYCLES);
        put(row, word_delay((uint32_t)cycles), cycles);
    }
}

/* This and the two below are false if a control falls where no instruction can put it. */
static bool write_idle(struct row_in_progress *row, int32_t end)
{
    for (int32_t at; (at = row->next_control) <= end;) {
        if (at <= row->cycle)
            return false;
        if (row->pic->cycle != at) {
            wait_until(row, at - MAX_DELAYXPIC_CYCLES);
            put(row, word_delayxpic((uint32_t)(at - row->cycle), take_mux(row)), at - row->cycle);
        } else if (row->mux->cycle != at) {
            wait_until(row, at - MAX_DELAYPIC_CYCLES);
            put(row, word_delaypic((uint32_t)(at - row->cycle), take_pic(row)), at - row->cycle);
        } else {
            wait_until(row, at - 1);
            uint32_t controls = take_double(row);
            /* It may run on, and spare the delay before whatever comes next. */
            int32_t cycles = max_i32(min_i32(end, row->next_control - 1) - row->cycle, 1);
            if (!put_double(row, NULL, controls, min_i32(cycles, MAX_SEND_CYCLES)))
                return false;
        }
    }
    wait_until(row, end);
    return true;
}

/* The length of the sending instruction that starts now: a control needs one of its own. */
static int32_t sending_stretch(const struct row_in_progress *row, int32_t end, int32_t most)
{
    return min_i32(min_i32(end, row->next_control - 1) - row->cycle, most);
}

static bool send_control(struct row_in_progress *row, const struct row_send *send, int32_t end)
{
    uint32_t word;
    if (row->mux->cycle < row->pic->cycle) {
        word = word_sendpic_mux(1, take_mux(row));
    } else if (row->pic->cycle < row->mux->cycle) {
        word = word_sendpic_pic(1, take_pic(row));
    } else {
        uint32_t controls = take_double(row);
        int32_t cycles = sending_stretch(row, end, MAX_SEND_CYCLES);
        return cycles >= 1 && put_double(row, send, controls, cycles);
    }
    int32_t cycles = sending_stretch(row, end, MAX_SEND_CYCLES);
    put(row, word + ((uint32_t)(cycles - 1) << SEND_CYCLES_SHIFT), cycles);
    return cycles >= 1;
}

static bool write_send(struct row_in_progress *row, const struct row_send *send)
{
    int32_t end = send->start + send->items, cycles = sending_stretch(row, end, MAX_SEND_CYCLES);
    if (cycles < 1)
        return false;
    note_patch(row, send);
    put(row, word_send((uint32_t)cycles, send->item, send->sctl), cycles);
    while (row->cycle < end) {
        if (row->next_control > row->cycle + 1) {
            cycles = sending_stretch(row, end, MAX_SENDOFF_CYCLES);
            put(row, word_sendoff((uint32_t)cycles, send->sctl), cycles);
        } else if (!send_control(row, send, end)) {
            return false;
        }
    }
    return true;
}

static bool write_sends(struct row_in_progress *row, const struct row_traffic *traffic)
{
    const struct row_send *end = traffic->sends + traffic->send_count;
    for (const struct row_send *send = traffic->sends; send < end; send++) {
        if (send->start != row->cycle) {
            /* The room for waiting was reckoned from the last send. */
            bool in_order = send->start > row->cycle && send->start <= end[-1].start;
            if (!in_order || !write_idle(row, send->start))
                return false;
        }
        if (!write_send(row, send))
            return false;
    }
    return true;
}

__attribute__((flatten)) int32_t row_write(struct row_writer *writer,
                                           const struct row_traffic *traffic)
{
    uint32_t *first = writer->words + writer->word_count;
    struct row_control *muxes = writer->controls;
    struct row_control *pics = muxes + (size_t)traffic->receive_count * MUXES_PER_RECEIVE + 1;
    int32_t end = list_controls(muxes, pics, traffic);
    if (end < 0)
        return -1;
    end = max_i32(end, max_i32(traffic->lent_until, traffic->send_count ? MIN_SENDER_CYCLES : 0));
    struct row_in_progress row = {.writer = writer,
                                  .first = first,
                                  .next = first,
                                  .after_double = first,
                                  .mux = muxes,
                                  .pic = pics,
                                  .repeats = writer->phase->iterations > 1};
    find_next_control(&row);
    if (!write_sends(&row, traffic) || !write_idle(&row, end)) /* R8 */
        return -1;
    put(&row, OP_RETURN, 0);
    writer->word_count = (size_t)(row.next - writer->words);
    return row.cycle;
}
