#include "daemon/farm/cost.h"

#include <math.h>

#include "common/job/search_time.h"

enum { TELLING_ITEMS = 500 }; /* a smaller phase's time is mostly overhead */

uint64_t cost_estimate(const struct costs *costs, const struct phase *phase, enum effort effort)
{
    return (uint64_t)(fmax(costs->slowness[effort], 1) * (double)search_time_ns(phase, effort));
}

/* It follows a slow search at once, and quick ones slowly. */
void cost_learn(struct costs *costs, const struct phase *phase, enum effort effort, uint64_t ns)
{
    if ((uint64_t)phase->transfer_count + phase->destination_count < TELLING_ITEMS)
        return;
    double *slowness = &costs->slowness[effort];
    double seen = (double)ns / (double)search_time_ns(phase, effort);
    *slowness = seen > *slowness ? seen : *slowness + (seen - *slowness) / 16;
}
