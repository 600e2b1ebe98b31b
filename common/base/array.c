#include "common/base/array.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE_SIZE = 2 << 20 };

/* Faulting in small pages costs more than most passes do. */
void *block_allocate(size_t size)
{
    if (size < HUGE_PAGE_SIZE)
        return malloc(size ? size : 1);
    void *block;
    if (posix_memalign(&block, HUGE_PAGE_SIZE, size))
        return NULL;
    madvise(block, size, MADV_HUGEPAGE);
    return block;
}

bool array_grow(void *array_pointer, size_t *room, size_t count, size_t item_size)
{
    size_t wanted = count > *room * 2 ? count : *room * 2;
    void *items;
    memcpy(&items, array_pointer, sizeof items);
    items = reallocarray(items, wanted, item_size);
    if (!items)
        return false;
    memcpy(array_pointer, &items, sizeof items);
    *room = wanted;
    return true;
}
