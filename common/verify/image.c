/*
 * Memory is cut into pages, each a sorted array of runs, so that an edit moves a bounded number of
 * them. A read of several runs joins them and writes the result back in their place, which changes
 * no word, and makes the next read of that range as cheap as any.
 */
#include "common/verify/image.h"

#include <string.h>

#include "common/base/util.h"
#include "common/verify/location.h"

enum { PAGE_WORDS = 2048, TILE_PAGES = (1 << WORD_ADDRESS_BITS) / PAGE_WORDS };

/* Positions are locations. The first run starts with the page. */
struct image_page {
    uint32_t count, capacity;
    struct value_run runs[];
};

struct image {
    struct work *work;
    struct values *values;
    uint32_t tile_count;
    struct image_page ***tiles; /* a missing tile or page has never been written */
};

struct image *image_create(struct work *work, struct values *values, uint32_t tile_count)
{
    struct image *image = NEW(work, struct image, 1);
    *image =
        (struct image){work, values, tile_count, ZEROED(work, struct image_page **, tile_count)};
    return image;
}

static uint32_t page_start(uint32_t location)
{
    return location - location % PAGE_WORDS;
}

/* A walk over a tile's runs. */
struct image_cursor {
    struct image_page *const *pages;
    const struct image_page *page;
    uint32_t index;
    struct value_run run;
    uint32_t end; /* of the run */
};

static void load_run(struct image_cursor *cursor, uint32_t location)
{
    const struct image_page *page = cursor->page;
    cursor->run = page ? page->runs[cursor->index] : (struct value_run){0};
    bool last = !page || cursor->index + 1 == page->count;
    cursor->end = last ? page_start(location) + PAGE_WORDS : page->runs[cursor->index + 1].start;
}

static void enter_page(struct image_cursor *cursor, uint32_t location)
{
    cursor->page = cursor->pages ? cursor->pages[location / PAGE_WORDS % TILE_PAGES] : NULL;
    cursor->index = cursor->page ? run_find(cursor->page->runs, cursor->page->count, location) : 0;
    load_run(cursor, location);
}

static struct image_cursor cursor_at(const struct image *image, uint32_t location)
{
    struct image_cursor cursor = {.pages = image->tiles[location_tile(location)]};
    enter_page(&cursor, location);
    return cursor;
}

static void next_run(struct image_cursor *cursor)
{
    if (cursor->end % PAGE_WORDS == 0) {
        enter_page(cursor, cursor->end);
        return;
    }
    cursor->index++;
    load_run(cursor, cursor->end);
}

static bool continues(struct value_run a, struct value_run b)
{
    return a.node == b.node && a.shift == b.shift;
}

struct value image_read(struct image *image, uint32_t location, uint32_t words)
{
    struct image_cursor cursor = cursor_at(image, location);
    struct value_run first = cursor.run;
    bool several = false;
    values_add_part(image->values, 0, run_value(first, location));
    while (cursor.end < location + words) {
        uint32_t at = cursor.end;
        next_run(&cursor);
        several |= !continues(first, cursor.run);
        values_add_part(image->values, at - location, run_value(cursor.run, at));
    }
    struct value value = values_join(image->values, words);
    if (several)
        image_write(image, location, words, value);
    return value;
}

/* The page of `location`, with room for two more runs. */
static struct image_page *open_page(struct image *image, uint32_t location)
{
    struct work *work = image->work;
    struct image_page ***pages = &image->tiles[location_tile(location)];
    if (!*pages)
        *pages = ZEROED(work, struct image_page *, TILE_PAGES);
    struct image_page **slot = &(*pages)[location / PAGE_WORDS % TILE_PAGES];
    uint32_t count = *slot ? (*slot)->count : 1, capacity = 2 * count + 2;
    if (*slot && count + 2 <= (*slot)->capacity)
        return *slot;
    struct image_page *page =
        work_allocate(work, &work->scratch, 1, sizeof *page + capacity * sizeof page->runs[0]);
    const struct value_run untouched = {page_start(location), INITIAL_MEMORY, 0};
    memcpy(page->runs, *slot ? (*slot)->runs : &untouched, count * sizeof page->runs[0]);
    page->count = count;
    page->capacity = capacity;
    return *slot = page;
}

/* The run lasts until `end`, which is within its page or at the end of it. */
static void write_in_page(struct image *image, struct value_run run, uint32_t end)
{
    struct image_page *page = open_page(image, run.start);
    struct value_run *runs = page->runs;
    uint32_t last = run_find(runs, page->count, end), kept = run_find(runs, last + 1, run.start);
    kept += runs[kept].start < run.start;

    struct value_run fresh[2], resumed = {end, runs[last].node, runs[last].shift};
    uint32_t added = 0, tail = page->count - last - 1;
    if (!kept || !continues(runs[kept - 1], run))
        fresh[added++] = run;
    if (end % PAGE_WORDS && !continues(run, resumed))
        fresh[added++] = resumed;
    memmove(runs + kept + added, runs + last + 1, tail * sizeof *runs);
    for (uint32_t i = 0; i < added; i++)
        runs[kept + i] = fresh[i];
    page->count = kept + added + tail;
}

void image_write(struct image *image, uint32_t location, uint32_t words, struct value value)
{
    uint32_t end = location + words;
    for (uint32_t at = location; at < end; at = page_start(at) + PAGE_WORDS)
        write_in_page(image, (struct value_run){at, value.node, value.position - location},
                      min_u32(end, page_start(at) + PAGE_WORDS));
}

/* Moves both cursors for as long as both runs go on, over pages too. Returns where they stop. */
static uint32_t pass_common_run(struct image_cursor cursors[2], uint32_t limit)
{
    const struct value_run runs[2] = {cursors[0].run, cursors[1].run};
    uint32_t end;
    do {
        end = min_u32(cursors[0].end, cursors[1].end);
        for (size_t i = 0; i < 2; i++)
            if (cursors[i].end == end)
                next_run(&cursors[i]);
    } while (end < limit && continues(runs[0], cursors[0].run) &&
             continues(runs[1], cursors[1].run));
    return end;
}

static bool tile_differs(const struct image *a, const struct image *b, uint32_t tile,
                         struct value_difference *difference)
{
    uint32_t at = location_of(tile, MEMORY_START), limit = location_of(tile, MEMORY_END);
    struct image_cursor cursors[2] = {cursor_at(a, at), cursor_at(b, at)};
    while (at < limit) {
        struct value first = run_value(cursors[0].run, at), second = run_value(cursors[1].run, at);
        uint32_t end = pass_common_run(cursors, limit);
        if (values_differ(a->values, first, second, end - at, difference)) {
            difference->offset += at;
            return true;
        }
        at = end;
    }
    return false;
}

bool image_find_difference(const struct image *a, const struct image *b,
                           struct value_difference *difference)
{
    for (uint32_t tile = 0; tile < a->tile_count; tile++) {
        work_poll(a->work);
        if ((a->tiles[tile] || b->tiles[tile]) && tile_differs(a, b, tile, difference))
            return true;
    }
    return false;
}
