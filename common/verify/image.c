/*
 * Memory is cut into pages, each a sorted array of runs, so that an edit moves a bounded number of
 * them. Equal neighbours are always merged: equal pages then have equal arrays.
 */
#include "common/verify/image.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/verify/location.h"

enum { PAGE_WORDS = 1024, TILE_PAGES = (1 << WORD_ADDRESS_BITS) / PAGE_WORDS };

/* From `start` until the next run, the word at position x holds the value of x + shift. */
struct image_run {
    uint32_t start, shift;
};

/* Positions are locations. The first run starts with the page. */
struct image_page {
    uint32_t count, capacity;
    struct image_run runs[];
};

/* Positions count from the start of the range. */
struct contents {
    uint32_t count, words;
    struct image_run runs[];
};

struct image {
    uint32_t tile_count;
    struct image_page **tiles[]; /* a missing tile or page has never been written */
};

struct image *image_create(uint32_t tile_count)
{
    struct image *image = calloc(1, sizeof *image + tile_count * sizeof(struct image_page **));
    if (image)
        image->tile_count = tile_count;
    return image;
}

void image_free(struct image *image)
{
    for (uint32_t tile = 0; image && tile < image->tile_count; tile++) {
        for (uint32_t i = 0; image->tiles[tile] && i < TILE_PAGES; i++)
            if (image->tiles[tile][i])
                free(image->tiles[tile][i]);
        free(image->tiles[tile]);
    }
    free(image);
}

static uint32_t page_end(uint32_t location)
{
    return location - location % PAGE_WORDS + PAGE_WORDS;
}

static const struct image_page *find_page(const struct image *image, uint32_t location)
{
    struct image_page **pages = image->tiles[location_tile(location)];
    return pages ? pages[location / PAGE_WORDS % TILE_PAGES] : NULL;
}

/* The run that holds `position`. */
static uint32_t find_run(const struct image_run *runs, uint32_t count, uint32_t position)
{
    uint32_t low = 0;
    for (; count > 1; count -= count / 2)
        low += runs[low + count / 2].start <= position ? count / 2 : 0;
    return low;
}

uint32_t image_origin(const struct image *image, uint32_t location)
{
    const struct image_page *page = find_page(image, location);
    return location + (page ? page->runs[find_run(page->runs, page->count, location)].shift : 0);
}

static void append_run(struct image_run *runs, uint32_t *count, uint32_t start, uint32_t shift)
{
    if (!*count || runs[*count - 1].shift != shift)
        runs[(*count)++] = (struct image_run){start, shift};
}

struct contents *image_read(const struct image *image, uint32_t location, uint32_t words)
{
    uint32_t end = location + words, room = 0;
    for (uint32_t at = location; at < end; at = page_end(at)) {
        const struct image_page *page = find_page(image, at);
        room += page ? page->count : 1;
    }
    struct contents *contents =
        malloc(sizeof *contents + min_u32(room, words) * sizeof(struct image_run));
    if (!contents)
        return NULL;
    *contents = (struct contents){.words = words};
    for (uint32_t at = location; at < end; at = page_end(at)) {
        const struct image_page *page = find_page(image, at);
        if (!page) {
            append_run(contents->runs, &contents->count, at - location, location);
            continue;
        }
        for (uint32_t i = find_run(page->runs, page->count, at);
             i < page->count && page->runs[i].start < end; i++)
            append_run(contents->runs, &contents->count,
                       max_u32(page->runs[i].start, at) - location, page->runs[i].shift + location);
    }
    return contents;
}

/* The page of `location`, with room for `extra` more runs. */
static struct image_page *open_page(struct image *image, uint32_t location, uint32_t extra)
{
    struct image_page ***pages = &image->tiles[location_tile(location)];
    if (!*pages && !(*pages = calloc(TILE_PAGES, sizeof(struct image_page *))))
        return NULL;
    struct image_page **slot = &(*pages)[location / PAGE_WORDS % TILE_PAGES];
    uint32_t count = *slot ? (*slot)->count : 1;
    if (*slot && count + extra <= (*slot)->capacity)
        return *slot;
    uint32_t capacity = 2 * count + extra;
    struct image_page *page = calloc(1, sizeof *page + capacity * sizeof(struct image_run));
    if (!page)
        return NULL;
    const struct image_run untouched = {page_end(location) - PAGE_WORDS, 0};
    memcpy(page->runs, *slot ? (*slot)->runs : &untouched, count * sizeof(struct image_run));
    free(*slot);
    page->count = count;
    page->capacity = capacity;
    return *slot = page;
}

/* Writes the part from `start` to `end`, within one page, of contents that begin at `location`. */
static bool write_in_page(struct image *image, uint32_t location, const struct contents *contents,
                          uint32_t start, uint32_t end)
{
    uint32_t first = find_run(contents->runs, contents->count, start - location);
    uint32_t last = find_run(contents->runs, contents->count, end - 1 - location);
    uint32_t extra = last - first + 2;
    struct image_page *page = open_page(image, start, extra);
    if (!page)
        return false;
    struct image_run *runs = page->runs;
    uint32_t resumed = find_run(runs, page->count, end), resumed_shift = runs[resumed].shift;
    uint32_t count = find_run(runs, resumed + 1, start);
    count += runs[count].start < start;

    /* Move the runs beyond the write out of the way, then close the gap behind the new ones. */
    uint32_t tail_count = page->count - resumed - 1;
    struct image_run *tail = runs + resumed + 1 + extra;
    memmove(tail, tail - extra, tail_count * sizeof *runs);
    for (uint32_t i = first; i <= last; i++)
        append_run(runs, &count, max_u32(contents->runs[i].start + location, start),
                   contents->runs[i].shift - location);
    if (end < page_end(start))
        append_run(runs, &count, end, resumed_shift);
    memmove(runs + count, tail, tail_count * sizeof *runs);
    page->count = count + tail_count;
    return true;
}

bool image_write(struct image *image, uint32_t location, const struct contents *contents)
{
    uint32_t end = location + contents->words;
    for (uint32_t at = location; at < end; at = page_end(at))
        if (!write_in_page(image, location, contents, at, min_u32(end, page_end(at))))
            return false;
    return true;
}

static bool same_runs(const struct image_page *a, const struct image_page *b)
{
    if (!a || !b)
        return a == b;
    return a->count == b->count && !memcmp(a->runs, b->runs, a->count * sizeof(struct image_run));
}

bool image_find_difference(const struct image *a, const struct image *b, uint32_t *location)
{
    for (uint32_t tile = 0; tile < a->tile_count; tile++) {
        if (!a->tiles[tile] && !b->tiles[tile])
            continue;
        uint32_t end = location_of(tile, MEMORY_END);
        for (uint32_t at = location_of(tile, MEMORY_START); at < end; at += PAGE_WORDS) {
            if (same_runs(find_page(a, at), find_page(b, at)))
                continue;
            for (*location = at; *location < at + PAGE_WORDS; ++*location)
                if (image_origin(a, *location) != image_origin(b, *location))
                    return true;
        }
    }
    return false;
}
