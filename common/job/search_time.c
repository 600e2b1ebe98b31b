/*
 * A small phase gets many more passes than a large one, so time grows about as the square root of
 * the items (transfers and destinations), until one pass over them all takes longer than that.
 */
#include "common/job/search_time.h"

#include <math.h>

static const struct {
    double ns_per_root, ns_per_item;
} rates[] = {
    [EFFORT_FAST] = {1e5, 300},
    [EFFORT_DEFAULT] = {3e5, 500},
    [EFFORT_MAX] = {1e7, 3000},
};

uint64_t search_time_ns(const struct phase *phase, enum effort effort)
{
    double items = (double)phase->transfer_count + phase->destination_count;
    return (uint64_t)fmax(rates[effort].ns_per_root * sqrt(items),
                          rates[effort].ns_per_item * items);
}
