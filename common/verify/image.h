/*
 * The chip's memory, in symbols: for each word, the location whose starting value it now holds.
 * Its size follows the number of runs, not of words.
 */
#ifndef XSCHED_VERIFY_IMAGE_H
#define XSCHED_VERIFY_IMAGE_H

#include <stdbool.h>
#include <stdint.h>

struct image;
struct contents; /* what a range held when it was read; release it with free() */

/* Every word starts with its own value. All three return NULL or false when out of memory. */
struct image *image_create(uint32_t tile_count);
struct contents *image_read(const struct image *image, uint32_t location, uint32_t words);
bool image_write(struct image *image, uint32_t location, const struct contents *contents);
void image_free(struct image *image); /* accepts NULL */

uint32_t image_origin(const struct image *image, uint32_t location);

/* Finds the first location at which two images of the same tiles differ, if there is one. */
bool image_find_difference(const struct image *a, const struct image *b, uint32_t *location);

#endif
