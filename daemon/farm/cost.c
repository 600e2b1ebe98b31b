/*
 * A small phase gets many more passes than a large one, so time grows about as the square root of
 * the items (transfers and destinations), until one pass over them all takes longer than that.
 */
#include "daemon/farm/cost.h"

#include <math.h>

enum { TELLING_ITEMS = 500 }; /* a smaller phase's time is mostly overhead */

static const struct {
    double ns_per_root, ns_per_item;
} least[] = {
    [EFFORT_FAST] = {1e5, 300},
    [EFFORT_DEFAULT] = {3e5, 500},
    [EFFORT_MAX] = {1e7, 3000},
};

static double items_of(const struct phase *phase)
{
    return (double)phase->transfer_count + phase->destination_count;
}

uint64_t cost_estimate(const struct costs *costs, const struct phase *phase, enum effort effort)
{
    double items = items_of(phase);
    double rate = fmax(costs->ns_per_root[effort], least[effort].ns_per_root);
    return (uint64_t)fmax(rate * sqrt(items), least[effort].ns_per_item * items);
}

/* The rate follows a slow search at once, and quick ones slowly. */
void cost_learn(struct costs *costs, const struct phase *phase, enum effort effort, uint64_t ns)
{
    if (items_of(phase) < TELLING_ITEMS)
        return;
    double *rate = &costs->ns_per_root[effort], seen = (double)ns / sqrt(items_of(phase));
    *rate = seen > *rate ? seen : *rate + (seen - *rate) / 16;
}
