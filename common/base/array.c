#include "common/base/array.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE_SIZE = 2 << 20, QUADRUPLE_FROM = 32 << 10, QUADRUPLE_UNTIL = 32 << 20 };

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

/*
 * From QUADRUPLE_FROM an array moves seldom, and soon to huge pages, since room that is never
 * touched costs nothing. From QUADRUPLE_UNTIL the C library has mapped it, and grows it with no
 * copy.
 */
bool array_grow(void *array_pointer, size_t *room, size_t count, size_t item_size)
{
    size_t old_size = *room * item_size;
    bool quadruple = old_size >= QUADRUPLE_FROM && old_size < QUADRUPLE_UNTIL && count <= *room * 4;
    size_t wanted = *room * (quadruple ? 4 : 2);
    if (wanted < count)
        wanted = count;
    void *old, *items;
    memcpy(&old, array_pointer, sizeof old);
    items = quadruple ? block_allocate(wanted * item_size) : reallocarray(old, wanted, item_size);
    if (!items)
        return false;
    if (quadruple) {
        memcpy(items, old, old_size);
        free(old);
    }
    memcpy(array_pointer, &items, sizeof items);
    *room = wanted;
    return true;
}
