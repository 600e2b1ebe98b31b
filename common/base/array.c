#include "common/base/array.h"

#include <stdlib.h>
#include <string.h>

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
