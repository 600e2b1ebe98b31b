/*
 * Writing within the size limit, or the disk if that is smaller. A full file cannot even delete, so
 * entries fill only four fifths of it, and each transaction is small enough for the copies that it
 * makes to fit in the rest.
 */
#include "daemon/cache/store_state.h"

#include <errno.h>

#include "common/base/util.h"
#include "daemon/base/log.h"

enum {
    SPARE_PAGES = 17, /* the least: LMDB's own 5, the copies of one change, and of two pulses */
    ROOT_PAGES = 7,   /* that the tables have between them, however few their entries */
    PAGES_PER_CHANGE = 64, /* a change may copy a few pages in each of three tables */
    MAX_CHANGES = 1024,
    MAX_BATCH_BYTES = 64 << 20,
    MAX_ATTEMPTS = 8,
};

static int64_t pages(const struct store *store, int64_t count)
{
    return count * (int64_t)store->database.page_size;
}

static uint64_t budget(const struct store *store)
{
    int64_t spare = max_i64(store->capacity / 5, pages(store, SPARE_PAGES));
    return (uint64_t)max_i64(store->capacity - spare, 0);
}

static bool can_hold(const struct store *store, uint64_t bytes)
{
    return (int64_t)bytes <= (int64_t)budget(store) / 6 * 5 - pages(store, ROOT_PAGES) / 2;
}

static size_t changes_per_commit(const struct store *store)
{
    return (size_t)min_i64(store->capacity / pages(store, PAGES_PER_CHANGE) + 1, MAX_CHANGES);
}

/* LMDB reports a write that was cut short as EIO. */
static bool disk_is_full(int code)
{
    return code == ENOSPC || code == EDQUOT || code == EIO;
}

static bool is_full(int code)
{
    return code == MDB_MAP_FULL || disk_is_full(code);
}

/* Makes all that has been freed usable: no reader sees those pages, and two commits have passed. */
static int reclaim(struct store *store)
{
    pthread_rwlock_wrlock(&store->lifetime);
    pthread_rwlock_unlock(&store->lifetime);
    int code = database_pulse(&store->database);
    if (!code)
        code = database_pulse(&store->database);
    store_measure(store);
    return code;
}

static int evict_some(struct store *store, uint64_t target, size_t most)
{
    MDB_txn *txn = NULL;
    uint64_t tables = 0;
    int code = mdb_txn_begin(store->database.env, NULL, 0, &txn);
    for (size_t i = 0; !code && i < most; i++) {
        if (database_usage(&store->database, txn).bytes <= target)
            break;
        enum store_kind kind = STORE_KINDS;
        code = entry_evict_oldest(&store->database, txn, &kind);
        tables += kind == STORE_TABLES;
    }
    code = database_end(txn, code);
    if (!code)
        counter_add(store->counters, COUNT_EVICTIONS, tables);
    store_measure(store);
    return code;
}

int store_make_room(struct store *store, uint64_t bytes)
{
    if (store->bytes + bytes <= budget(store))
        return 0;
    uint64_t wanted = bytes + budget(store) / 32; /* so that not every write has to evict */
    uint64_t target = wanted < budget(store) ? budget(store) - wanted : 0;
    int code = 0;
    while (!code && store->bytes > target) {
        code = evict_some(store, target, changes_per_commit(store));
        if (is_full(code) && (code = reclaim(store)) == 0)
            code = evict_some(store, target, 1);
    }
    return code;
}

static int commit_entries(struct store *store, const struct store_entry *entries, size_t count)
{
    MDB_txn *txn = NULL;
    int code = mdb_txn_begin(store->database.env, NULL, 0, &txn);
    for (size_t i = 0; !code && i < count; i++)
        code = entry_put(&store->database, txn, &entries[i]);
    code = database_end(txn, code);
    store_measure(store);
    return code;
}

/* LMDB would rather grow the file than wait for what was just freed, and only its map stops it. */
static int make_room_on_disk(struct store *store, uint64_t bytes)
{
    uint64_t before = store->bytes;
    int code = store_make_room(store, bytes);
    if (!code && store->bytes < before && store->capacity < (int64_t)store->map_size)
        code = reclaim(store);
    return code;
}

static int put_batch(struct store *store, const struct store_entry *entries, size_t count,
                     uint64_t bytes)
{
    int code = make_room_on_disk(store, bytes);
    if (!code)
        code = commit_entries(store, entries, count);
    if (disk_is_full(code)) /* a quota, say, which the free space does not show */
        store->capacity = min_i64(store->capacity, store->seen.size);
    for (uint64_t i = 0; is_full(code) && can_hold(store, bytes) && i < MAX_ATTEMPTS; i++) {
        code = store_make_room(store, bytes + i * budget(store) / MAX_ATTEMPTS);
        if (!code)
            code = reclaim(store);
        if (!code)
            code = commit_entries(store, entries, count);
    }
    return code;
}

/* How many entries go in one transaction: at least one. */
static size_t batch_length(const struct store *store, const struct store_entry *entries,
                           size_t count, uint64_t *bytes)
{
    uint64_t most = (uint64_t)min_i64(store->capacity / 16, MAX_BATCH_BYTES);
    size_t length = 0;
    for (*bytes = 0; length < count && length < changes_per_commit(store); length++) {
        uint64_t more = entry_footprint(&store->database, entries[length].size);
        if (length && *bytes + more > most)
            break;
        *bytes += more;
    }
    return length;
}

/* Returns whether it kept the first `*length` entries. */
static bool put_some(struct store *store, const struct store_entry *entries, size_t count,
                     size_t *length)
{
    store->capacity = min_i64((int64_t)store->map_size,
                              store->seen.size + folder_room(store->folder, store->map_size));
    uint64_t bytes;
    *length = batch_length(store, entries, count, &bytes);
    if (!can_hold(store, bytes)) {
        if (store->capacity < (int64_t)store->map_size)
            store_note(store, ENOSPC);
        return false;
    }
    int code = put_batch(store, entries, *length, bytes);
    if (code == MDB_MAP_FULL) {
        log_line("the cache in %s is too full to evict from; emptying it", store->folder);
        store_empty(store);
    } else {
        store_note(store, code);
    }
    return !code;
}

size_t store_put(struct store *store, const struct store_entry *entries, size_t count)
{
    size_t stored = 0;
    pthread_mutex_lock(&store->writing);
    store_follow_file(store);
    if (count && !store->database.writable && store->trusted && store_holds_folder(store))
        store_note(store, store_reopen(store));
    for (size_t at = 0, length; store->database.writable && at < count; at += length)
        if (put_some(store, entries + at, count - at, &length))
            stored += length;
    pthread_mutex_unlock(&store->writing);
    counter_add(store->counters, COUNT_NOT_STORED, count - stored);
    return stored;
}

void store_touch(struct store *store, const struct store_name *names, size_t count)
{
    pthread_mutex_lock(&store->writing);
    store_follow_file(store);
    int code = 0;
    for (size_t at = 0; !code && store->database.writable && at < count;) {
        MDB_txn *txn = NULL;
        code = mdb_txn_begin(store->database.env, NULL, 0, &txn);
        for (size_t end = at + changes_per_commit(store); !code && at < count && at < end; at++)
            code = entry_touch(&store->database, txn, &names[at]);
        code = database_end(txn, code);
        store_measure(store);
    }
    if (database_is_damaged(code)) /* anything else only leaves the order a little stale */
        store_note(store, code);
    pthread_mutex_unlock(&store->writing);
}
