/*
 * What a range of memory holds, in symbols.
 *
 * A value is a node and a position in it, and goes on from there for as many words as its user
 * needs. Nodes never change, so copying a range costs the same however fragmented it is, and one
 * value covers every iteration of a Repeat.
 */
#ifndef XSCHED_VERIFY_VALUE_H
#define XSCHED_VERIFY_VALUE_H

#include "common/base/work.h"

/* The node of the words that the phase starts with. Its positions are locations. */
enum { INITIAL_MEMORY = 0 };

struct value {
    uint32_t node, position;
};

/* From `start` until the next run, the word at x is that of the node at x + shift. */
struct value_run {
    uint32_t start, node, shift;
};

static inline struct value run_value(struct value_run run, uint32_t position)
{
    return (struct value){run.node, position + run.shift};
}

/* The index of the run that holds `position`. */
static inline uint32_t run_find(const struct value_run *runs, uint32_t count, uint32_t position)
{
    uint32_t low = 0;
    for (; count > 1; count -= count / 2)
        low += runs[low + count / 2].start <= position ? count / 2 : 0;
    return low;
}

/* It lives in the work's scratch memory. */
struct values *values_create(struct work *work, uint32_t iterations);

/* Values in a row: add each with the position where it starts, from 0 up, and then take them. */
void values_add_part(struct values *values, uint32_t start, struct value part);
struct value values_join(struct values *values, uint32_t words);

/* A value for each iteration, of which the last stands for all later ones. The array is copied. */
struct value values_choose(struct values *values, const struct value *choices, uint32_t count);

/* A word that is not the same in two values. */
struct value_difference {
    uint32_t offset, iteration;
    uint32_t origins[2]; /* the location that each has it from */
};

/* Whether any of the first `words` differs in any iteration. After true, ask nothing more. */
bool values_differ(struct values *values, struct value a, struct value b, uint32_t words,
                   struct value_difference *difference);

#endif
