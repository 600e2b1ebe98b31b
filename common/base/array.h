/* Arrays that grow. */
#ifndef XSCHED_BASE_ARRAY_H
#define XSCHED_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

/* As malloc, and never NULL for a size of 0. A large block asks for huge pages. */
void *block_allocate(size_t size) __attribute__((malloc));

bool array_grow(void *array_pointer, size_t *room, size_t count, size_t item_size);

/* Makes room for `count` items in all. When out of memory it is false, and changes nothing. */
#define ARRAY_RESERVE(array, room, count) \
    ((count) <= (room) || array_grow(&(array), &(room), (count), sizeof *(array)))

#endif
