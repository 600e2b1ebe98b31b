/* The chip's memory, in symbols. Its size follows the number of reads and writes, not of words. */
#ifndef XSCHED_VERIFY_IMAGE_H
#define XSCHED_VERIFY_IMAGE_H

#include "common/verify/value.h"

/* Every word starts with its own value. The image lives in the work's scratch memory. */
struct image *image_create(struct work *work, struct values *values, uint32_t tile_count);

struct value image_read(struct image *image, uint32_t location, uint32_t words);
void image_write(struct image *image, uint32_t location, uint32_t words, struct value value);

/*
 * Finds where two images of the same tiles and values differ, if they do. The difference's offset
 * is then a location.
 */
bool image_find_difference(const struct image *a, const struct image *b,
                           struct value_difference *difference);

#endif
