/* Counts how often each 64-bit key has been seen. A zeroed tally is empty. */
#ifndef XSCHED_BASE_TALLY_H
#define XSCHED_BASE_TALLY_H

#include <stddef.h>
#include <stdint.h>

struct tally {
    struct tally_slot *slots;
    size_t room, used;
};

/* The key's count, this time included; 0 when out of memory. */
uint64_t tally_add(struct tally *tally, uint64_t key);
uint64_t tally_count(const struct tally *tally, uint64_t key);
void tally_clear(struct tally *tally);

#endif
