/* Opening, closing and reading. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "daemon/base/log.h"
#include "daemon/cache/store_state.h"

enum { SMALL_FILES_SIZE = 64 << 10 }; /* of the size limit, left for the folder's other files */

static size_t map_size_within(uint64_t size_limit)
{
    return (size_limit / SMALL_FILES_SIZE - 1) * SMALL_FILES_SIZE;
}

static struct store *create(const char *folder, struct counters *counters, struct error *error)
{
    struct store *store = malloc(sizeof *store);
    if (!store) {
        error_no_memory(error);
        return NULL;
    }
    *store = (struct store){
        .counters = counters,
        .writing = PTHREAD_MUTEX_INITIALIZER,
        .lifetime = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
    };
    snprintf(store->folder, sizeof store->folder, "%s", folder ? folder : "");
    return store;
}

static void refuse_newer(const char *folder, struct error *error)
{
    struct database newer;
    database_open_to_read(&newer, folder);
    database_close(&newer);
    error_set(error, ERROR_INPUT, "%s has format version %u, and this xschedd reads version %d",
              folder_path(folder, DATA_FILE).text, newer.format, DATABASE_FORMAT);
}

struct store *store_open(const char *folder, uint64_t size_limit, unsigned readers,
                         struct counters *counters, struct error *error)
{
    struct store *store = create(folder, counters, error);
    if (!store || !folder)
        return store;
    store->owns_folder = true;
    store->map_size = map_size_within(size_limit);
    store->readers = readers;
    int code = store_find_file(store);
    if (code == DATABASE_NEWER) {
        refuse_newer(folder, error);
        free(store);
        return NULL;
    }
    store_note(store, code);
    return store;
}

struct store *store_open_read_only(const char *folder, unsigned readers, struct counters *counters,
                                   struct error *error)
{
    struct store *store = create(folder, counters, error);
    if (store) {
        store->readers = readers;
        store_note(store, store_find_file(store));
    }
    return store;
}

void store_set_guard(struct store *store, bool (*holds_folder)(void *context), void *context)
{
    pthread_mutex_lock(&store->writing);
    store->holds_folder = holds_folder;
    store->guard_context = context;
    pthread_mutex_unlock(&store->writing);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    if (store->database.writable && store_file_is_unchanged(store))
        folder_note_clean_stop(store->folder);
    store_detach(store);
    free(store);
}

bool store_clear(struct store *store, struct error *error)
{
    pthread_mutex_lock(&store->writing);
    int code = DATABASE_READ_ONLY;
    if (store_holds_folder(store)) {
        unlink(folder_path(store->folder, DAMAGED_FILE).text);
        code = store_empty(store);
    }
    pthread_mutex_unlock(&store->writing);
    return !code || error_set(error, ERROR_SYSTEM, "cannot empty the cache in %s: %s",
                              store->folder, database_error(code));
}

void store_resize(struct store *store, uint64_t size_limit)
{
    pthread_mutex_lock(&store->writing);
    store_follow_file(store);
    store->map_size = map_size_within(size_limit);
    if (store->trusted && store_holds_folder(store))
        store_note(store, store_reopen(store));
    pthread_mutex_unlock(&store->writing);
}

struct store_usage store_usage(struct store *store)
{
    return (struct store_usage){store->open, store->tables, store->bytes, store->file_bytes};
}

/* A look costs a system call, so a burst of reads shares one. A writer looks for itself. */
static void look_at_file(struct store *store)
{
    uint64_t now = clock_ns();
    if (now < store->next_look_ns || pthread_mutex_trylock(&store->writing) != 0)
        return;
    store->next_look_ns = now + NS_PER_MS;
    store_follow_file(store);
    pthread_mutex_unlock(&store->writing);
}

static MDB_txn *begin_reading(struct store *store)
{
    MDB_txn *txn;
    look_at_file(store);
    pthread_rwlock_rdlock(&store->lifetime);
    if (store->database.env && mdb_txn_begin(store->database.env, NULL, MDB_RDONLY, &txn) == 0)
        return txn;
    pthread_rwlock_unlock(&store->lifetime);
    return NULL;
}

static void end_reading(struct store *store, MDB_txn *txn)
{
    mdb_txn_abort(txn);
    pthread_rwlock_unlock(&store->lifetime);
}

bool store_get(struct store *store, const struct store_name *name, struct cache_bytes *value)
{
    MDB_txn *txn = begin_reading(store);
    if (!txn)
        return false;
    int code = entry_get(&store->database, txn, name, value);
    end_reading(store, txn);
    if (code != MDB_NOTFOUND && database_is_damaged(code)) {
        counter_add(store->counters, COUNT_DAMAGED, 1);
        log_line("ignoring a damaged entry in the cache: %s", database_error(code));
    }
    return !code;
}

static size_t list_keys(struct store *store, const struct store_name *from, struct cache_key *keys,
                        size_t room)
{
    MDB_txn *txn = begin_reading(store);
    if (!txn)
        return 0;
    size_t count = 0;
    MDB_cursor *cursor;
    if (mdb_cursor_open(txn, store->database.heads[from->kind], &cursor) == 0) {
        MDB_val key = {sizeof from->key, (void *)&from->key}, head;
        while (count < room &&
               mdb_cursor_get(cursor, &key, &head, count ? MDB_NEXT : MDB_SET_RANGE) == 0 &&
               key.mv_size == sizeof *keys)
            memcpy(&keys[count++], key.mv_data, sizeof *keys);
        mdb_cursor_close(cursor);
    }
    end_reading(store, txn);
    return count;
}

bool store_has(struct store *store, const struct store_name *name)
{
    struct cache_key first;
    return list_keys(store, name, &first, 1) && memcmp(&first, &name->key, sizeof first) == 0;
}

bool store_walk_next(struct store *store, struct store_walk *walk, struct store_name *name)
{
    struct cache_key keys[2] = {0};
    size_t count = walk->ended ? 0 : list_keys(store, &walk->next, keys, 2);
    *name = (struct store_name){keys[0], walk->next.kind};
    walk->next.key = keys[1];
    walk->ended = count < 2;
    return count > 0;
}
