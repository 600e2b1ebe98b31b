#ifndef XSCHED_BASE_SORT_H
#define XSCHED_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* A stable sort by the `bits` highest bits of each item. `spare` has room for as many items. */
void sort_by_high_bits(uint64_t *items, uint64_t *spare, size_t count, unsigned bits);

#endif
