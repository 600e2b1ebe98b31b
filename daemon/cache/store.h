/*
 * The store: checksummed values in LMDB, within a size limit, least recently used out first.
 *
 * Any thread may call these functions, and any of them may wait for the disk. A store that cannot
 * be written logs why, and goes on finding what it can. It follows its file's name: one that is
 * deleted, replaced or overwritten is let go, and what is there now is checked and opened.
 */
#ifndef XSCHED_DAEMON_STORE_H
#define XSCHED_DAEMON_STORE_H

#include "common/job/cache.h"
#include "daemon/base/counters.h"

enum store_kind { STORE_TABLES, STORE_PROBLEMS, STORE_FILES, STORE_PLANS, STORE_KINDS };

struct store_name {
    struct cache_key key;
    uint64_t kind; /* enum store_kind */
};

struct store_entry {
    struct store_name name;
    const void *data;
    size_t size;
};

struct store_usage {
    bool open;
    uint64_t tables, bytes, file_bytes;
};

struct store;

/*
 * The caller holds the folder's lock, or passes NULL for no folder. It fails only on a store of a
 * newer format, or when out of memory.
 */
struct store *store_open(const char *folder, uint64_t size_limit, unsigned readers,
                         struct counters *counters, struct error *error);

/* For a folder whose lock cannot be had. Nothing in it is changed. */
struct store *store_open_read_only(const char *folder, unsigned readers, struct counters *counters,
                                   struct error *error);

/*
 * Once its file has changed, the store asks this, on any thread, before it touches the folder
 * again: a folder that was replaced may be another daemon's by now.
 */
void store_set_guard(struct store *store, bool (*holds_folder)(void *context), void *context);

void store_close(struct store *store); /* accepts NULL */

/* The value is the caller's to free. A damaged one is logged, and not found. */
bool store_get(struct store *store, const struct store_name *name, struct cache_bytes *value);

bool store_has(struct store *store, const struct store_name *name);

/* Over the names of one kind, in the order of their keys' bytes. It holds no transaction open. */
struct store_walk {
    struct store_name next; /* set it to where the walk starts */
    bool ended;
};

bool store_walk_next(struct store *store, struct store_walk *walk, struct store_name *name);

/* Replaces older values, and evicts to make room. Returns how many entries are now on disk. */
size_t store_put(struct store *store, const struct store_entry *entries, size_t count);

/* Makes those that exist the most recently used. */
void store_touch(struct store *store, const struct store_name *names, size_t count);

bool store_clear(struct store *store, struct error *error);
void store_resize(struct store *store, uint64_t size_limit);

/* These two never wait. There is trouble, told in one line, while results are not being kept. */
struct store_usage store_usage(struct store *store);
bool store_trouble(struct store *store, char *line, size_t size);

#endif
