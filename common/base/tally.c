#include "common/base/tally.h"

#include <stdbool.h>
#include <stdlib.h>

#include "common/base/random.h"

struct tally_slot {
    uint64_t key, count;
};

/* Keys come from input. Mixing in the table's address keeps them from being chosen to collide. */
static struct tally_slot *find_slot(const struct tally *tally, uint64_t key)
{
    size_t at = random_mix(key ^ (uintptr_t)tally->slots) & (tally->room - 1);
    while (tally->slots[at].count && tally->slots[at].key != key)
        at = (at + 1) & (tally->room - 1);
    return &tally->slots[at];
}

static bool grow(struct tally *tally)
{
    struct tally larger = {.room = tally->room ? 2 * tally->room : 64, .used = tally->used};
    larger.slots = calloc(larger.room, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < tally->room; i++)
        if (tally->slots[i].count)
            *find_slot(&larger, tally->slots[i].key) = tally->slots[i];
    free(tally->slots);
    *tally = larger;
    return true;
}

uint64_t tally_add(struct tally *tally, uint64_t key)
{
    if (tally->used >= tally->room / 4 * 3 && !grow(tally))
        return 0;
    struct tally_slot *slot = find_slot(tally, key);
    tally->used += slot->count == 0;
    slot->key = key;
    return ++slot->count;
}

uint64_t tally_count(const struct tally *tally, uint64_t key)
{
    return tally->room ? find_slot(tally, key)->count : 0;
}

void tally_clear(struct tally *tally)
{
    free(tally->slots);
    *tally = (struct tally){0};
}
