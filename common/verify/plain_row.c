/*
 * A sendpicp sits at an even offset (R1), so a word at an even offset always starts an instruction,
 * and eight words can be told apart at once. They are sorted into columns, one for each field of
 * each kind of event, and the rules are then checked on whole columns.
 */
#include "common/verify/plain_row.h"

#include <stdlib.h>

#include "common/base/lanes.h"
#include "common/base/util.h"

void plain_reader_free(struct plain_reader *reader)
{
    free(reader);
}

#ifdef CPU_HAS_VECTOR_CODE

enum plain_column {
    MUX_CYCLES,
    MUX_VALUES,
    POINTER_CYCLES,
    POINTER_VALUES,
    SEND_STARTS,
    SEND_WORDS,
    SEND_ENDS,
    SEQUEL_STARTS, /* a sendoff or a sending sendpicp, which repeats what its send said */
    SEQUEL_WORDS,
    SEQUEL_SENDS,
    SELECT_CYCLES,
    SELECT_ITEMS,
    SELECT_SOURCES,
    COLUMN_COUNT,
};

struct plain_counts {
    uint32_t muxes, pointers, sends, ends, sequels, selections;
};

struct plain_reader {
    uint16_t logical[MAX_TILES]; /* by physical tile */
    size_t room;                 /* of each column */
    uint32_t columns[];
};

static inline uint32_t *column(struct plain_reader *reader, enum plain_column name)
{
    return reader->columns + name * reader->room;
}

struct plain_reader *plain_reader_create(const struct row_table *table, uint32_t words)
{
    if (!cpu_has_vectors())
        return NULL;
    size_t room = (size_t)words + 2 * (size_t)LANES;
    struct plain_reader *reader = malloc(sizeof *reader + COLUMN_COUNT * room * sizeof(uint32_t));
    if (!reader)
        return NULL;
    reader->room = room;
    for (uint32_t physical = 0; physical < MAX_TILES; physical++)
        reader->logical[physical] = UINT16_MAX;
    for (uint32_t tile = 0; tile < table->tile_count; tile++)
        reader->logical[tile_physical(tile)] = (uint16_t)tile;
    return reader;
}

/* Eight words, by what they are. Each member is a choice of lanes. */
struct word_kinds {
    lanes delay, delaypic, delayxpic, send, sendoff, sendpic, sendpicp;
    lanes second; /* the second word of a sendpicp */
    lanes known;
};

LANES_INLINE struct word_kinds tell_apart(lanes words)
{
    struct word_kinds is = {.second =
                                lanes_even_to_odd(lanes_equal(words >> 27, OP_SENDPICP >> 27))};
    is.sendpicp = lanes_swap_pairs(is.second);
    lanes firsts = words & ~is.second;
    is.delay = lanes_equal(firsts >> 19, OP_DELAY >> 19);
    is.delaypic = lanes_equal(firsts >> 26, OP_DELAYPIC >> 26);
    is.delayxpic = lanes_equal(firsts >> 26, OP_DELAYXPIC >> 26);
    is.send = lanes_equal(firsts >> 27, OP_SEND >> 27);
    is.sendoff = lanes_equal(firsts & 0xf8103ff8, OP_SENDOFF);
    is.sendpic = lanes_equal(firsts & 0xf8100000, OP_SENDPIC);
    is.known = is.delay | is.delaypic | is.delayxpic | is.send | is.sendoff | is.sendpic |
               is.sendpicp | is.second;
    return is;
}

LANES_INLINE lanes cycles_of(lanes words, struct word_kinds is)
{
    lanes less_one = (words >> 21 & 63) + (is.sendoff & words >> 8 & 63 * 64);
    less_one = lanes_choose(is.delayxpic, words >> 14 & 0xfff, less_one);
    less_one = lanes_choose(is.delaypic, words >> 19 & 0x7f, less_one);
    less_one = lanes_choose(is.delay, words & 0x7ffff, less_one);
    return (less_one + 1) & is.known & ~is.second;
}

/* What is paired, a format or reserved is left in the values, which puts them out of range. */
LANES_INLINE void list_controls(struct plain_reader *reader, struct plain_counts *counts,
                                lanes words, struct word_kinds is, lanes starts, lanes ends)
{
    lanes cycles = lanes_choose(is.second, lanes_swap_pairs(starts), starts) + 1;
    cycles = lanes_choose(is.delaypic | is.delayxpic, ends, cycles);
    lanes sends_mux = is.sendpic & lanes_equal(words & SENDPIC_PIC, 0);
    lanes operands = words & 0x7ffff;

    lane_mask mux = lanes_mask(is.delayxpic | sends_mux | is.second);
    lanes muxes = lanes_choose(is.delayxpic, words & 0x3fff, operands);
    lanes_append(column(reader, MUX_CYCLES) + counts->muxes, mux, cycles);
    lanes_append(column(reader, MUX_VALUES) + counts->muxes, mux,
                 lanes_choose(is.second, words >> 18, muxes));
    counts->muxes += lanes_count(mux);

    lane_mask pic = lanes_mask(is.delaypic | (is.sendpic & ~sends_mux) | is.second);
    lanes_append(column(reader, POINTER_CYCLES) + counts->pointers, pic, cycles);
    lanes_append(column(reader, POINTER_VALUES) + counts->pointers, pic,
                 lanes_choose(is.second, words & 0x3ffff, operands));
    counts->pointers += lanes_count(pic);
}

/* Eight instructions last under 2^24 cycles, so one sum counts cycles and, above them, sends. */
enum { ONE_SEND = 1 << 24 };

enum { PREFETCH_WORDS = 512 };

/* R1, R5, and of R2 that nothing continues a message that is not under way. */
VECTOR_CODE static bool list_events(struct plain_reader *reader, struct row *row,
                                    struct plain_counts *result)
{
    const uint32_t *row_words = row->table->words + row->table->row_starts[row->tile];
    uint32_t count = table_row_words(row->table, row->tile), cycle = 0;
    if (count == 0 || row_words[--count] != OP_RETURN)
        return false;
    uint32_t words_left =
        row->table->row_starts[row->table->tile_count] - row->table->row_starts[row->tile];
    struct plain_counts counts = {0};
    lane_mask after_sending = 0, after_control = 0;
    for (uint32_t offset = 0; offset <= count; offset += LANES) {
        /* Some CPUs do not prefetch for masked loads. */
        __builtin_prefetch(row_words + min_u32(offset + PREFETCH_WORDS, words_left));
        lanes live = lanes_first(count - offset), words = lanes_load_only(row_words + offset, live);
        struct word_kinds is = tell_apart(words);
        lanes cycles = cycles_of(words, is),
              sums = lanes_running_sum(cycles + (is.send & ONE_SEND));
        lanes ends = cycle + sums % ONE_SEND, starts = ends - cycles;
        cycle += sums[LANES - 1] % ONE_SEND;
        list_controls(reader, &counts, words, is, starts, ends);

        lanes resumes = is.sendpicp & ~lanes_equal(words & 0x1fffff, 0);
        lanes brief = lanes_equal(cycles, 1);
        lane_mask send = lanes_mask(is.send), sequel = lanes_mask(is.sendoff | resumes);
        lane_mask continues = sequel | lanes_mask(lanes_even_to_odd(resumes) | is.sendpic);
        lane_mask ends_on_control = lanes_mask(is.delaypic | is.delayxpic | (is.sendpic & brief) |
                                               lanes_even_to_odd(is.sendpicp & brief));
        after_sending = (send | continues) << 1 | after_sending >> LANES;
        after_control = ends_on_control << 1 | after_control >> LANES;
        if (lanes_mask(is.known ^ live) | (continues & ~after_sending) | (send & after_control) ||
            cycle > MAX_HORIZON)
            return false;

        if (sequel) {
            lanes_append(column(reader, SEQUEL_STARTS) + counts.sequels, sequel, starts);
            lanes_append(column(reader, SEQUEL_WORDS) + counts.sequels, sequel, words);
            lanes_append(column(reader, SEQUEL_SENDS) + counts.sequels, sequel,
                         sums / ONE_SEND + (counts.sends - 1));
            counts.sequels += lanes_count(sequel);
        }
        lanes_append(column(reader, SEND_STARTS) + counts.sends, send, starts);
        lanes_append(column(reader, SEND_WORDS) + counts.sends, send, words);
        counts.sends += lanes_count(send);
        lane_mask after_message = after_sending & ~continues & ALL_LANES;
        lanes_append(column(reader, SEND_ENDS) + counts.ends, after_message, starts);
        counts.ends += lanes_count(after_message);
    }
    row->cycles = cycle;
    *result = counts;
    return true;
}

/* R2: one sctl, and consecutive addresses. */
static bool sequels_agree(struct plain_reader *reader, uint32_t count)
{
    const uint32_t *starts = column(reader, SEQUEL_STARTS), *words = column(reader, SEQUEL_WORDS);
    const uint32_t *sends = column(reader, SEQUEL_SENDS);
    const uint32_t *send_starts = column(reader, SEND_STARTS),
                   *send_words = column(reader, SEND_WORDS);
    bool differ = false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t first = send_words[sends[i]];
        uint32_t reached = decode_item(first) + (starts[i] - send_starts[sends[i]]);
        differ |= (first ^ words[i]) % 8 != 0;
        differ |= (words[i] >= OP_SENDPICP) & (decode_item(words[i]) != reached);
    }
    return !differ;
}

/* As memory_element. */
LANES_INLINE lanes elements_at(lanes addresses)
{
    return lanes_choose(lanes_above(addresses, MEMORY_WIDE_START - 1),
                        NARROW_ELEMENTS + ((addresses - MEMORY_WIDE_START) >> 15),
                        (addresses - MEMORY_START) >> 14) %
           32;
}

_Static_assert(sizeof(struct send) == 16 && offsetof(struct send, items) == 12 &&
                   offsetof(struct send, sctl) == 14,
               "a send is stored as four words");

/* R1 and R2. */
VECTOR_CODE static bool make_sends(struct plain_reader *reader, struct tile_timeline *timeline,
                                   uint32_t count)
{
    if (!timeline_allocate_sends(timeline, count, LANES))
        return false;
    lanes elements = {0};
    for (uint32_t i = 0; i < count; i += LANES) {
        lanes live = lanes_first(count - i);
        lanes starts = lanes_load_only(column(reader, SEND_STARTS) + i, live);
        lanes words = lanes_load_only(column(reader, SEND_WORDS) + i, live);
        lanes items = lanes_load_only(column(reader, SEND_ENDS) + i, live) - starts;
        lanes sctls = words & 7, addresses = (words >> 3 & 0x3ffff) * WORD_BYTES;
        lanes last = addresses + items * WORD_BYTES - 1;
        lanes wrong = lanes_equal(sctls, 0) | lanes_above(sctls, SCTL_BOTH) |
                      lanes_above(items, MAX_ITEMS) | ~lanes_above(addresses, MEMORY_START - 1) |
                      lanes_above(last, MEMORY_END - 1);
        if (lanes_mask(live & wrong))
            return false;
        elements |= live & ((2 << elements_at(last)) - (1 << elements_at(addresses)));
        lanes_store_records(timeline->sends + i, starts, addresses, lanes_all(NO_PATCH),
                            items | sctls << 16);
    }
    timeline->send_count = count;
    timeline->read_elements = lanes_or(elements);
    timeline_index_sends(timeline);
    return true;
}

/* R3 */
VECTOR_CODE static bool list_selections(struct plain_reader *reader, struct plain_counts *counts)
{
    const uint32_t *cycles = column(reader, MUX_CYCLES), *values = column(reader, MUX_VALUES);
    uint32_t count = counts->muxes, selections = 0;
    if (count && values[count - 1] != MUX_NEUTRAL)
        return false;
    lane_mask after_source = 0;
    for (uint32_t i = 0; i < count; i += LANES) {
        lanes live = lanes_first(count - i);
        lanes muxes = lanes_load_only(values + i, live), starts = lanes_load_only(cycles + i, live);
        lane_mask neutral = lanes_mask(lanes_equal(muxes, MUX_NEUTRAL));
        lane_mask source = lanes_mask(live) & ~neutral;
        lanes items = lanes_load_only(cycles + i + 1, lanes_first(count - i - 1)) - starts;
        lane_mask wrong =
            lanes_mask(lanes_above(muxes, MAX_TILES - 1) | lanes_above(items, MAX_ITEMS));
        after_source = source << 1 | after_source >> LANES;
        if ((neutral & ~after_source) | (source & wrong))
            return false;
        lanes_append(column(reader, SELECT_CYCLES) + selections, source, starts);
        lanes_append(column(reader, SELECT_ITEMS) + selections, source, items);
        lanes_append(column(reader, SELECT_SOURCES) + selections, source, muxes);
        selections += lanes_count(source);
    }
    counts->selections = selections;
    return true;
}

/* R1 and R4. A first receive with no pointer starts at address 0, which is out of range. */
static bool make_receives(struct plain_reader *reader, struct row *row, struct plain_counts counts)
{
    const uint32_t *cycles = column(reader, SELECT_CYCLES), *items = column(reader, SELECT_ITEMS);
    const uint32_t *sources = column(reader, SELECT_SOURCES);
    uint32_t *pointer_cycles = column(reader, POINTER_CYCLES),
             *pointers = column(reader, POINTER_VALUES);
    uint32_t base = row->table->incoming_bases[row->tile], lag = (uint32_t)row->timeline->site.lag;
    struct receive *receives = row->timeline->receives =
        malloc(counts.selections * sizeof *receives);
    if (!receives || base > MEMORY_END)
        return false;
    pointer_cycles[counts.pointers] = pointers[counts.pointers] = 0;
    uint32_t taken = 0, next = 0, lowest = MEMORY_END, highest = 0, all_sources = 0;
    for (uint32_t i = 0; i < counts.selections; i++) {
        uint32_t start = cycles[i] + lag, pointed = base + pointers[taken] * WORD_BYTES;
        uint32_t has_pointer = pointer_cycles[taken] == start;
        uint32_t address = next + ((pointed - next) & -has_pointer); /* no branch could guess it */
        uint16_t source = reader->logical[sources[i]];
        receives[i] = (struct receive){
            .start = start, .address = address, .source = source, .items = items[i] & 0x7fff};
        taken += has_pointer;
        next = address + items[i] * WORD_BYTES;
        lowest = min_u32(lowest, address);
        highest = max_u32(highest, next);
        all_sources |= source;
    }
    row->timeline->receive_count = counts.selections;
    row->written_from = lowest;
    row->written_to = highest;
    return taken == counts.pointers && lowest >= MEMORY_START && highest <= MEMORY_END &&
           all_sources != UINT16_MAX;
}

bool plain_row_read(struct plain_reader *reader, struct row *row)
{
    const uint32_t *patch_starts = &row->table->patch_starts[row->tile];
    struct plain_counts counts;
    if (patch_starts[1] != patch_starts[0] || !list_events(reader, row, &counts) ||
        !list_selections(reader, &counts) || !sequels_agree(reader, counts.sequels))
        return false;
    if (counts.sends && !make_sends(reader, row->timeline, counts.sends))
        return false;
    return counts.selections ? make_receives(reader, row, counts) : !counts.pointers;
}

#else

struct plain_reader *plain_reader_create(const struct row_table *table, uint32_t words)
{
    (void)table, (void)words;
    return NULL;
}

bool plain_row_read(struct plain_reader *reader, struct row *row)
{
    (void)reader, (void)row;
    return false;
}

#endif
