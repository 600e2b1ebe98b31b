/*
 * Writing within the size limit. A full map cannot even delete, so entries fill only four fifths
 * of it, and each transaction is small enough for the copies that it makes to fit in the rest.
 */
#include "daemon/cache/store_state.h"

#include "common/base/util.h"

enum {
    ENTRY_OVERHEAD = 4096,          /* at most: the last chunk's page, the head and the keys */
    MAP_BYTES_PER_CHANGE = 1 << 18, /* a change may copy a few pages in each of three tables */
    MAX_CHANGES = 1024,
    MAX_BATCH_BYTES = 64 << 20,
    MAX_ATTEMPTS = 8,
};

static uint64_t budget(const struct store *store)
{
    return store->map_size / 5 * 4;
}

static size_t changes_per_commit(const struct store *store)
{
    return (size_t)min_i64((int64_t)(store->map_size / MAP_BYTES_PER_CHANGE) + 1, MAX_CHANGES);
}

static uint64_t footprint(const struct store_entry *entry)
{
    return entry->size + entry->size / 32 + ENTRY_OVERHEAD;
}

/* Makes all that has been freed usable: no reader sees those pages, and two commits have passed. */
static int reclaim(struct store *store)
{
    pthread_rwlock_wrlock(&store->lifetime);
    pthread_rwlock_unlock(&store->lifetime);
    int code = database_pulse(&store->database);
    return code ? code : database_pulse(&store->database);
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
        if (code == MDB_MAP_FULL && (code = reclaim(store)) == 0)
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

static int put_batch(struct store *store, const struct store_entry *entries, size_t count,
                     uint64_t bytes)
{
    int code = store_make_room(store, bytes);
    if (!code)
        code = commit_entries(store, entries, count);
    for (uint64_t attempt = 0; code == MDB_MAP_FULL && attempt < MAX_ATTEMPTS; attempt++) {
        code = store_make_room(store, bytes + attempt * budget(store) / MAX_ATTEMPTS);
        if (!code)
            code = reclaim(store);
        if (!code)
            code = commit_entries(store, entries, count);
    }
    return code == MDB_MAP_FULL ? MDB_PANIC : code; /* stuck for good: start a new file */
}

/* How many entries go in one transaction; 0 if the first is too large to keep. */
static size_t batch_length(const struct store *store, const struct store_entry *entries,
                           size_t count, uint64_t *bytes)
{
    *bytes = footprint(entries);
    if (*bytes > store->map_size / 3 * 2)
        return 0;
    uint64_t most = (uint64_t)min_i64((int64_t)store->map_size / 16, MAX_BATCH_BYTES);
    size_t length = 1;
    while (length < count && length < changes_per_commit(store) &&
           *bytes + footprint(&entries[length]) <= most)
        *bytes += footprint(&entries[length++]);
    return length;
}

size_t store_put(struct store *store, const struct store_entry *entries, size_t count)
{
    size_t stored = 0;
    pthread_mutex_lock(&store->writing);
    if (!store->database.env && store->trusted)
        store_note(store, store_attach(store));
    for (size_t at = 0, length; store->database.env && at < count; at += length ? length : 1) {
        uint64_t bytes;
        length = batch_length(store, entries + at, count - at, &bytes);
        if (length) {
            int code = put_batch(store, entries + at, length, bytes);
            stored += code ? 0 : length;
            store_note(store, code);
        }
    }
    pthread_mutex_unlock(&store->writing);
    counter_add(store->counters, COUNT_NOT_STORED, count - stored);
    return stored;
}

void store_touch(struct store *store, const struct store_name *names, size_t count)
{
    pthread_mutex_lock(&store->writing);
    int code = 0;
    for (size_t at = 0; !code && store->database.env && at < count;) {
        MDB_txn *txn = NULL;
        code = mdb_txn_begin(store->database.env, NULL, 0, &txn);
        for (size_t end = at + changes_per_commit(store); !code && at < count && at < end; at++)
            code = entry_touch(&store->database, txn, &names[at]);
        code = database_end(txn, code);
    }
    if (database_is_damaged(code)) /* anything else only leaves the order a little stale */
        store_note(store, code);
    store_measure(store);
    pthread_mutex_unlock(&store->writing);
}
