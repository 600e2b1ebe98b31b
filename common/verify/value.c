/*
 * A node is a row of other values, or a choice among them by iteration. Two values are compared by
 * opening nodes until both sides are initial memory. Questions that were answered are remembered,
 * so a multicast is compared once and not for each receiver, and only what lies under a choice is
 * compared for each iteration.
 */
#include "common/verify/value.h"

#include <assert.h>
#include <string.h>

#include "common/base/random.h"
#include "common/base/util.h"

/* Rows are nested no deeper, which bounds the steps to find a word. */
enum { MAX_DEPTH = 8 };

/* A comparison that takes fewer steps is quicker without a memo of them. */
enum { CHEAP_STEPS = 512 };

enum { LEAST_MEMO = 256, SLOTS_PER_PART = 2, POLL_QUESTIONS = 4096 };

#define EVERY_ITERATION UINT32_MAX

struct value_node {
    const struct value_run *runs; /* of a row */
    const struct value *choices;  /* of a choice */
    uint32_t count;
    uint32_t words; /* of a row; otherwise 0 */
    uint8_t depth;  /* likewise */
    bool moves;     /* it is or contains a choice */
};

/* Are these the same? */
struct question {
    struct value sides[2];
    uint32_t words, iteration;
};

struct open_question {
    struct question question;
    uint32_t offset; /* within the values that the caller asked about */
};

/* A hash table. An empty slot has no words. */
struct memo {
    struct question *slots;
    size_t size, count, limit;
};

struct values {
    struct work *work;
    uint32_t iterations;
    LIST(struct value_node) nodes;
    LIST(struct value_run) parts;
    LIST(struct open_question) open;
    struct memo asked;   /* the caller's questions */
    struct memo derived; /* those that follow from them, and may be far more */
};

struct values *values_create(struct work *work, uint32_t iterations)
{
    struct values *values = ZEROED(work, struct values, 1);
    values->work = work;
    values->iterations = iterations;
    values->asked.limit = SIZE_MAX;
    *APPEND(work, values->nodes) = (struct value_node){0};
    return values;
}

static struct value add_node(struct values *values, struct value_node node)
{
    *APPEND(values->work, values->nodes) = node;
    values->derived.limit += (size_t)node.count * SLOTS_PER_PART;
    return (struct value){values->nodes.count - 1, 0};
}

void values_add_part(struct values *values, uint32_t start, struct value part)
{
    struct value_run run = {start, part.node, part.position - start};
    if (values->parts.count) {
        struct value_run last = values->parts.items[values->parts.count - 1];
        if (last.node == run.node && last.shift == run.shift)
            return;
    }
    *APPEND(values->work, values->parts) = run;
}

/* Where run `i` of a row stops, or `end` if that is sooner. */
static uint32_t run_end(const struct value_node *row, uint32_t i, uint32_t end)
{
    return i + 1 < row->count ? min_u32(row->runs[i + 1].start, end) : end;
}

/* Adds a value as parts that are not rows. */
// NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH
static void add_flat(struct values *values, uint32_t start, struct value value, uint32_t words)
{
    const struct value_node *row = &values->nodes.items[value.node];
    if (!row->runs) {
        values_add_part(values, start, value);
        return;
    }
    uint32_t end = value.position + words;
    for (uint32_t at = value.position, i = run_find(row->runs, row->count, at); at < end; i++) {
        uint32_t next = run_end(row, i, end);
        add_flat(values, start + (at - value.position), run_value(row->runs[i], at), next - at);
        at = next;
    }
}

/* Takes the parts. */
static struct value add_row(struct values *values, uint32_t words)
{
    const struct value_run *runs = values->parts.items;
    struct value_node row = {.count = values->parts.count, .words = words};
    values->parts.count = 0;
    if (row.count == 1)
        return run_value(runs[0], 0);
    for (uint32_t i = 0; i < row.count; i++) {
        const struct value_node *part = &values->nodes.items[runs[i].node];
        row.depth = (uint8_t)max_u32(row.depth, part->depth + 1U);
        row.moves |= part->moves;
    }
    row.runs = work_copy(values->work, &values->work->scratch, runs, row.count * sizeof *runs);
    return add_node(values, row);
}

struct value values_join(struct values *values, uint32_t words)
{
    assert(values->parts.count && values->parts.items[0].start == 0);
    struct value row = add_row(values, words);
    if (values->nodes.items[row.node].depth <= MAX_DEPTH)
        return row;
    add_flat(values, 0, row, words);
    return add_row(values, words);
}

/* What a value is in one iteration, if it is a choice. No choice has another as an entry. */
static struct value settle(const struct values *values, struct value value, uint32_t iteration)
{
    const struct value_node *node = &values->nodes.items[value.node];
    if (!node->choices)
        return value;
    struct value chosen = node->choices[min_u32(iteration, node->count - 1)];
    return (struct value){chosen.node, chosen.position + value.position};
}

struct value values_choose(struct values *values, const struct value *choices, uint32_t count)
{
    while (count > 1 && memcmp(&choices[count - 1], &choices[count - 2], sizeof *choices) == 0)
        count--;
    if (count == 1)
        return choices[0];
    uint32_t last = count - 1;
    if (values->nodes.items[choices[last].node].choices)
        count = values->iterations;
    struct value *copy = NEW(values->work, struct value, count);
    for (uint32_t i = 0; i < count; i++)
        copy[i] = settle(values, choices[min_u32(i, last)], i);
    return add_node(values, (struct value_node){.choices = copy, .count = count, .moves = true});
}

/* A full memo starts again, larger if it may, which can cost time but changes no answer. */
static void make_room(struct work *work, struct memo *memo)
{
    if (memo->count < memo->size / 2)
        return;
    if (!memo->size || memo->size < memo->limit) {
        memo->size = memo->size ? 2 * memo->size : LEAST_MEMO;
        memo->slots = NEW(work, struct question, memo->size);
    }
    memset(memo->slots, 0, memo->size * sizeof *memo->slots);
    memo->count = 0;
}

/* A question that came before was answered yes, or is still open and will be answered. */
static bool came_before(struct work *work, struct memo *memo, struct question question)
{
    make_room(work, memo);
    uint64_t key[3];
    _Static_assert(sizeof key == sizeof question, "a question has no padding");
    memcpy(key, &question, sizeof key);
    for (size_t at = random_mix(random_mix(random_mix(key[0]) + key[1]) + key[2]);; at++) {
        struct question *slot = &memo->slots[at & (memo->size - 1)];
        if (memcmp(slot, &question, sizeof question) == 0)
            return true;
        if (!slot->words) {
            *slot = question;
            memo->count++;
            return false;
        }
    }
}

/* Here and below, the last is asked first, so that the first is answered first. */
static void ask_for_each_run(struct values *values, struct open_question whole, unsigned side)
{
    struct value value = whole.question.sides[side], other = whole.question.sides[1 - side];
    const struct value_node *row = &values->nodes.items[value.node];
    uint32_t end = value.position + whole.question.words;
    assert(row->runs && end <= row->words);
    for (uint32_t i = run_find(row->runs, row->count, end - 1); end > value.position; i--) {
        uint32_t start = max_u32(row->runs[i].start, value.position);
        struct open_question *part = APPEND(values->work, values->open);
        part->question.sides[side] = run_value(row->runs[i], start);
        part->question.sides[1 - side] =
            (struct value){other.node, other.position + start - value.position};
        part->question.words = end - start;
        part->question.iteration = whole.question.iteration;
        part->offset = whole.offset + start - value.position;
        end = start;
    }
}

static void ask_for_each_iteration(struct values *values, struct open_question whole)
{
    for (uint32_t i = values->iterations; i-- > 0;) {
        whole.question.iteration = i;
        *APPEND(values->work, values->open) = whole;
    }
}

/* Answers a question, or puts smaller ones in its place. False if the answer is no. */
static bool pursue(struct values *values, struct open_question *open, bool remember)
{
    struct question *question = &open->question;
    struct value *sides = question->sides;
    for (unsigned i = 0; question->iteration != EVERY_ITERATION && i < 2; i++)
        sides[i] = settle(values, sides[i], question->iteration);
    if (sides[0].node == INITIAL_MEMORY && sides[1].node == INITIAL_MEMORY)
        return sides[0].position == sides[1].position;
    const struct value_node *first = &values->nodes.items[sides[0].node];
    const struct value_node *second = &values->nodes.items[sides[1].node];
    struct question key = *question;
    if (!first->moves && !second->moves)
        key.iteration = EVERY_ITERATION;
    bool may_recur = key.iteration != question->iteration || first->moves || second->moves;
    if (remember && may_recur && came_before(values->work, &values->derived, key))
        return true;
    if (first->runs || second->runs)
        ask_for_each_run(values, *open, second->words >= first->words);
    else
        ask_for_each_iteration(values, *open);
    return true;
}

bool values_differ(struct values *values, struct value a, struct value b, uint32_t words,
                   struct value_difference *difference)
{
    struct open_question open = {{{a, b}, words, EVERY_ITERATION}, 0};
    bool plain = a.node == INITIAL_MEMORY && b.node == INITIAL_MEMORY;
    if (!plain && came_before(values->work, &values->asked, open.question))
        return false;
    for (uint64_t steps = 1; pursue(values, &open, steps > CHEAP_STEPS); steps++) {
        if (!values->open.count)
            return false;
        if (steps % POLL_QUESTIONS == 0)
            work_poll(values->work);
        open = values->open.items[--values->open.count];
    }
    const struct question *failed = &open.question;
    *difference = (struct value_difference){
        .offset = open.offset,
        .iteration = failed->iteration == EVERY_ITERATION ? 0 : failed->iteration,
        .origins = {failed->sides[0].position, failed->sides[1].position},
    };
    return true;
}
