#include "common/json/walk.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/array.h"

enum {
    LEAST_SLICE_BYTES = 2 << 10,
    SLICE_BYTES = 128 << 10, /* scanned while the copy is still in the cache */
    MAX_STEP_BYTES = 64 << 20,
};

struct open_object {
    const struct walk_level *level;
    walk_member *member; /* of a map */
    walk_skim *skim;
    unsigned seen;
    bool started;
};

struct walk {
    struct scan scan; /* first, so that walk_enter can find the rest */
    const struct walk_level *root;
    void *context;
    bool opened;

    char *text; /* from the start of the next step */
    size_t size, room;
    size_t retry_size;     /* no step is tried on less text than this */
    uint64_t line, column; /* of text[0] */

    struct open_object frames[JSON_MAX_DEPTH];
};

static const struct scan_key no_keys[1];
static const struct walk_level unknown_list = {0}, unknown_object = {.keys = no_keys};

struct walk *walk_create(const struct walk_level *root, void *context, uint64_t max_depth)
{
    struct walk *walk = malloc(sizeof *walk);
    if (!walk)
        return NULL;
    *walk = (struct walk){.root = root, .context = context, .line = 1, .column = 1};
    walk->scan.max_depth = max_depth < JSON_MAX_DEPTH ? (unsigned)max_depth : JSON_MAX_DEPTH;
    return walk;
}

void walk_free(struct walk *walk)
{
    if (walk)
        free(walk->text);
    free(walk);
}

size_t walk_memory(const struct walk *walk)
{
    return sizeof *walk + walk->room;
}

bool walk_enter(struct scan *scan, const struct walk_level *level, const char *name)
{
    if (!scan_open(scan, level->keys ? '{' : '[', name))
        return false;
    ((struct walk *)scan)->frames[scan->depth - 1] = (struct open_object){.level = level};
    return true;
}

bool walk_enter_map(struct scan *scan, walk_member *member, const char *name)
{
    if (!walk_enter(scan, &unknown_object, name))
        return false;
    ((struct walk *)scan)->frames[scan->depth - 1].member = member;
    return true;
}

bool walk_enter_skimmed(struct scan *scan, const struct walk_level *level, walk_skim *skim,
                        const char *name)
{
    if (!walk_enter(scan, level, name))
        return false;
    ((struct walk *)scan)->frames[scan->depth - 1].skim = skim;
    return true;
}

/* Entered, not scanned whole, because it may be far larger than a step. */
bool walk_skip(struct scan *scan)
{
    char first = scan_peek(scan);
    if (first == '{' || first == '[')
        return walk_enter(scan, first == '{' ? &unknown_object : &unknown_list, NULL);
    return scan_skip(scan);
}

static bool read_other(struct walk *walk, walk_member *member, const char *key_text)
{
    if (!member)
        return walk_skip(&walk->scan);
    struct scan again = walk->scan;
    char key[JSON_PADDING];
    again.at = key_text;
    return scan_string(&again, NULL, key, sizeof key) && member(walk->context, &walk->scan, key);
}

static bool step_inside(struct walk *walk, struct open_object *frame)
{
    struct scan *scan = &walk->scan;
    const struct walk_level *level = frame->level;
    if (!scan_more(scan, level->keys ? '}' : ']', !frame->started))
        return scan->state == SCAN_OK &&
               (!level->keys || scan_require(scan, level->keys, frame->seen, level->required)) &&
               (!level->close || level->close(walk->context, scan));

    unsigned seen = frame->seen, key = 0;
    const char *key_text = scan->at;
    if (level->keys && !scan_key(scan, level->keys, level->key_count, &seen, &key))
        return false;
    bool known = level->keys ? key < level->key_count : level->value != NULL;
    if (!(known ? level->value(walk->context, scan, key)
                : read_other(walk, frame->member, key_text)))
        return false;
    frame->seen = seen;
    frame->started = true;
    if (frame->skim)
        scan->at = frame->skim(walk->context, scan->at, scan->end);
    return true;
}

static bool step_outside(struct walk *walk)
{
    static const char bom[] = "\xef\xbb\xbf";
    struct scan *scan = &walk->scan;
    if (walk->opened)
        return scan_fail(scan, ERROR_INPUT, "malformed JSON: text after the closing '}'");
    size_t available = (size_t)(scan->end - scan->at);
    if (available < 3 && memcmp(scan->at, bom, available) == 0)
        scan->at = scan->end;
    else if (memcmp(scan->at, bom, 3) == 0)
        scan->at += 3;
    walk->opened = walk_enter(scan, walk->root, "the file's content");
    return walk->opened;
}

static void pass_over(struct walk *walk, const char *line, const char *end)
{
    for (const char *next; (next = memchr(line, '\n', (size_t)(end - line))); line = next + 1) {
        walk->line++;
        walk->column = 1;
    }
    walk->column += (size_t)(end - line);
}

static void discard_until(struct walk *walk, const char *end)
{
    pass_over(walk, walk->text, end);
    walk->size -= (size_t)(end - walk->text);
    memmove(walk->text, end, walk->size);
}

static bool add_place(const struct walk *walk, struct error *error)
{
    return error_prefix(error, "line %" PRIu64 ", column %" PRIu64, walk->line, walk->column);
}

/* Takes steps until the text runs out. */
static bool run(struct walk *walk, struct error *error)
{
    struct scan *scan = &walk->scan;
    memset(walk->text + walk->size, 0, JSON_PADDING);
    scan->at = walk->text;
    scan->end = walk->text + walk->size;
    scan->state = SCAN_OK;
    scan->error = error;

    const char *start;
    unsigned depth;
    do {
        scan_peek(scan);
        start = scan->at;
        depth = scan->depth;
    } while (start < scan->end &&
             (depth ? step_inside(walk, &walk->frames[depth - 1]) : step_outside(walk)));

    if (scan->state == SCAN_FAILED) {
        discard_until(walk, scan->at);
        return add_place(walk, error);
    }
    if (scan->state == SCAN_OK && start < scan->end)
        return false;
    scan->depth = depth;
    discard_until(walk, start);
    /* Waiting for a long step to grow by a fraction keeps the repeated work linear. */
    walk->retry_size = walk->size < 1024 ? 0 : walk->size + walk->size / 4;
    return true;
}

static bool take_copy(struct walk *walk, const char *text, size_t size, struct error *error)
{
    if (!ARRAY_RESERVE(walk->text, walk->room, walk->size + size + JSON_PADDING))
        return error_no_memory(error);
    memcpy(walk->text + walk->size, text, size);
    walk->size += size;
    if ((walk->size >= walk->retry_size || walk->size > MAX_STEP_BYTES) && !run(walk, error))
        return false;
    if (walk->size <= MAX_STEP_BYTES)
        return true;
    error_set(error, ERROR_LIMIT, "one value is longer than %d MiB", MAX_STEP_BYTES >> 20);
    return add_place(walk, error);
}

/* The walk's own text is a copy of what ends at `next`. Returns how much more it takes. */
static size_t skim_in_place(struct walk *walk, const char *next, const char *end)
{
    const struct open_object *frame = walk->scan.depth ? &walk->frames[walk->scan.depth - 1] : NULL;
    if (!frame || !frame->skim || !frame->started)
        return 0;
    const char *start = next - walk->size, *stop = frame->skim(walk->context, start, end);
    if (stop == start)
        return 0;
    walk->retry_size = 0;
    if (stop < next) {
        discard_until(walk, walk->text + (stop - start));
        return 0;
    }
    pass_over(walk, start, stop);
    walk->size = 0;
    return (size_t)(stop - next);
}

/* Slices start small, since the text may need copying only until a list can be skimmed again. */
bool walk_feed(struct walk *walk, const char *text, size_t size, struct error *error)
{
    for (size_t done = 0, most = LEAST_SLICE_BYTES; done < size;) {
        size_t slice = size - done < most ? size - done : most;
        if (!take_copy(walk, text + done, slice, error))
            return false;
        done += slice;
        size_t skimmed = walk->size <= done ? skim_in_place(walk, text + done, text + size) : 0;
        done += skimmed;
        if (skimmed)
            most = LEAST_SLICE_BYTES;
        else if (most < SLICE_BYTES)
            most *= 4;
    }
    return true;
}

bool walk_finish(struct walk *walk, struct error *error)
{
    if (walk->size > 0 && !run(walk, error))
        return false;
    if (walk->opened && walk->scan.depth == 0)
        return true;
    bool empty = !walk->opened && walk->size == 0;
    if (walk->size > 0)
        discard_until(walk, walk->text + walk->size);
    error_set(error, ERROR_INPUT, "truncated JSON: %s",
              empty ? "the input is empty" : "unexpected end of input");
    return add_place(walk, error);
}
