/*
 * Walks one JSON object that arrives in pieces, holding only the piece at hand.
 *
 * The walk is a series of steps, each of which reads one item or member of the innermost open
 * container. That container's handler either scans the value whole, or enters it, so that its
 * own items become steps. A step that runs out of text is taken again from its start when more
 * has come, so a handler must change nothing that matters until it has scanned its last token.
 */
#ifndef XSCHED_JSON_WALK_H
#define XSCHED_JSON_WALK_H

#include "common/json/scan.h"

struct walk;

/* How to read one kind of list or object. The values of unknown keys are skipped. */
struct walk_level {
    const struct scan_key *keys; /* NULL for a list */
    unsigned key_count;
    unsigned required; /* a bit for each key */
    bool (*value)(void *context, struct scan *scan, unsigned key);
    bool (*close)(void *context, struct scan *scan); /* may be NULL */
};

struct walk *walk_create(const struct walk_level *root, void *context, uint64_t max_depth);
void walk_free(struct walk *walk); /* accepts NULL */

/* For a handler, with the cursor that it was given. */
bool walk_enter(struct scan *scan, const struct walk_level *level, const char *name);
bool walk_skip(struct scan *scan);

/* Enters an object whose keys are data. `member` gets each, cut as by scan_string. */
typedef bool walk_member(void *context, struct scan *scan, const char *key);
bool walk_enter_map(struct scan *scan, walk_member *member, const char *name);

/*
 * Enters a list that has a quicker way as well. From the end of any value, `skim` takes as many of
 * the next as it can, with their commas, and returns where they end. Its text is not padded.
 */
typedef const char *walk_skim(void *context, const char *text, const char *end);
bool walk_enter_skimmed(struct scan *scan, const struct walk_level *level, walk_skim *skim,
                        const char *name);

/* Bytes that it holds. */
size_t walk_memory(const struct walk *walk);

/* An error from the cursor gets its line and column. A handler's own is passed on unchanged. */
bool walk_feed(struct walk *walk, const char *text, size_t size, struct error *error);
bool walk_finish(struct walk *walk, struct error *error);

#endif
