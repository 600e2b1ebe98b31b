/*
 * Which file the store has open. A file that we did not leave as it is now is checked first, and it
 * is set aside only for damage that is its own and that lasts: never for what befell the checker,
 * and not while somebody may still be unpacking it.
 */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "daemon/base/log.h"
#include "daemon/cache/check.h"
#include "daemon/cache/store_state.h"

enum {
    QUIET_SECONDS = 600,
    SETTLE_SECONDS = 10,
    CHECK_AGAIN_SECONDS = 1,
    LONG_CHECK_MS = 100,
    REST_FACTOR = 10, /* jobs wait for a check, so long ones get a tenth of the time at most */
};

void store_measure(struct store *store)
{
    struct store_usage usage = {0};
    MDB_env *env = store->database.env;
    MDB_txn *txn;
    int fd;
    if (env && mdb_txn_begin(env, NULL, MDB_RDONLY, &txn) == 0) {
        usage = database_usage(&store->database, txn);
        mdb_txn_abort(txn);
    }
    if (store->database.writable && mdb_env_get_fd(env, &fd) == 0)
        store->seen = file_mark(fd);
    store->open = usage.open;
    store->tables = usage.tables;
    store->bytes = usage.bytes;
    store->file_bytes = usage.file_bytes;
}

bool store_file_is_unchanged(const struct store *store)
{
    struct file_mark mark = folder_mark(store->folder);
    return memcmp(&mark, &store->seen, sizeof mark) == 0;
}

bool store_holds_folder(const struct store *store)
{
    if (!store->owns_folder)
        return false;
    return !store->holds_folder || store->holds_folder(store->guard_context);
}

void store_detach(struct store *store)
{
    pthread_rwlock_wrlock(&store->lifetime);
    database_close(&store->database);
    pthread_rwlock_unlock(&store->lifetime);
    store_measure(store);
}

/* Returns why the file cannot be written. It may be open for reading all the same. */
static int attach(struct store *store, size_t map_size)
{
    assert(store->trusted);
    bool fresh = !folder_mark(store->folder).size;
    int code = DATABASE_READ_ONLY;
    pthread_rwlock_wrlock(&store->lifetime);
    database_close(&store->database);
    if (store->owns_folder)
        code = database_open(&store->database, store->folder, map_size, store->readers);
    if (code && !fresh && !database_is_damaged(code))
        database_open_to_read(&store->database, store->folder);
    pthread_rwlock_unlock(&store->lifetime);
    if (code && fresh && store->owns_folder)
        unlink(folder_path(store->folder, DATA_FILE).text); /* half a header would look damaged */
    store->seen = folder_mark(store->folder);
    store->capacity = (int64_t)store->map_size;
    store_measure(store);
    return code;
}

static int write_compact_copy(struct store *store, const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    int code = store_make_room(store, 0);
    if (!code)
        code = mdb_env_copyfd2(store->database.env, fd, MDB_CP_COMPACT);
    if (!code && fsync(fd) != 0)
        code = errno;
    close(fd);
    return code;
}

/* An LMDB file never gets shorter, so one that is over a lowered limit is copied. */
static int shrink(struct store *store)
{
    struct folder_path data = folder_path(store->folder, DATA_FILE);
    struct folder_path copy = folder_path(store->folder, COPY_FILE);
    int code = attach(store, 2 * (size_t)store->seen.size); /* deleting needs free pages too */
    if (code)
        return code;
    log_line("%s is over cache-size; evicting and compacting", data.text);
    code = write_compact_copy(store, copy.text);
    store_detach(store);
    if (code || rename(copy.text, data.text) != 0) {
        log_line("cannot compact the cache: %s; emptying it", database_error(code ? code : errno));
        unlink(copy.text);
        unlink(data.text);
    }
    return attach(store, store->map_size);
}

int store_reopen(struct store *store)
{
    int code = attach(store, store->map_size);
    if (code)
        return code;
    folder_tag(store->folder);
    return store->seen.size > (int64_t)store->map_size ? shrink(store) : 0;
}

int store_empty(struct store *store)
{
    store_detach(store);
    int code = 0;
    if (unlink(folder_path(store->folder, DATA_FILE).text) == 0 || errno == ENOENT)
        store->trusted = true;
    else
        code = errno;
    if (store->trusted)
        store_note(store, store_reopen(store));
    return code;
}

static int set_aside(struct store *store, int cause)
{
    struct folder_path data = folder_path(store->folder, DATA_FILE);
    struct folder_path aside = folder_path(store->folder, DAMAGED_FILE);
    store_detach(store);
    store->trusted = false;
    if (!store_file_is_unchanged(store))
        return DATABASE_UNSETTLED;
    counter_add(store->counters, COUNT_DAMAGED, 1);
    log_line("%s is damaged: %s; setting it aside as %s", data.text, database_error(cause),
             aside.text);
    store->trusted = rename(data.text, aside.text) == 0;
    if (!store->trusted)
        return errno;
    if (folder_room(store->folder, (uint64_t)store->seen.size) < store->seen.size) {
        log_line("deleting %s, since the new cache needs its room on the disk", aside.text);
        unlink(aside.text);
    }
    return store_reopen(store);
}

static void describe_fault(const struct store *store, int code, char *line, size_t size)
{
    snprintf(line, size, "cannot %s the cache in %s: %s; new results are not being kept",
             store->open ? "write" : "use", store->folder, database_error(code));
}

bool store_trouble(struct store *store, char *line, size_t size)
{
    int code = store->fault;
    if (!*store->folder)
        snprintf(line, size, "the daemon has no cache folder; results are not being kept");
    else if (code)
        describe_fault(store, code, line, size);
    return code || !*store->folder;
}

void store_note(struct store *store, int code)
{
    if (database_is_damaged(code) && store->owns_folder)
        code = set_aside(store, code);
    if (code == EIO && !folder_room(store->folder, 1))
        code = ENOSPC; /* LMDB reports a write that was cut short as EIO */
    store->fault = code;
    if (!code || clock_ns() < store->quiet_until_ns)
        return;
    char line[sizeof store->folder + 256];
    describe_fault(store, code, line, sizeof line);
    log_line("%s", line);
    store->quiet_until_ns = clock_ns() + QUIET_SECONDS * NS_PER_SECOND;
}

static int check(struct store *store)
{
    uint64_t start = clock_ns();
    int code = store->seen.size ? check_database(store->folder, store->owns_folder) : 0;
    uint64_t end = clock_ns();
    if (end - start > LONG_CHECK_MS * NS_PER_MS)
        store->rested_ns = end + REST_FACTOR * (end - start);
    store->next_check_ns = end + CHECK_AGAIN_SECONDS * NS_PER_SECOND;
    bool just_created = store->seen.inode && !store->seen.size;
    if (end < store->settled_ns && (just_created || database_is_damaged(code)))
        return DATABASE_UNSETTLED;
    return code;
}

static int check_and_open(struct store *store)
{
    int code = store->trusted ? 0 : check(store);
    store->trusted = !code;
    return code ? code : store_reopen(store);
}

int store_find_file(struct store *store)
{
    store->seen = folder_mark(store->folder);
    if (store->owns_folder) {
        unlink(folder_path(store->folder, COPY_FILE).text);
        store->trusted = folder_take_clean_note(store->folder);
    }
    int code = check_and_open(store);
    if (store->trusted)
        store->rested_ns = 0; /* no job waited for that check */
    return code;
}

void store_follow_file(struct store *store)
{
    if (!*store->folder)
        return;
    if (!store_file_is_unchanged(store)) {
        if (store->database.writable)
            log_line("another program deleted or changed %s; opening what is there now",
                     folder_path(store->folder, DATA_FILE).text);
        store_detach(store);
        store->seen = folder_mark(store->folder);
        store->trusted = false;
        store->fault = DATABASE_UNSETTLED;
        store->settled_ns = clock_ns() + SETTLE_SECONDS * NS_PER_SECOND;
        store->next_check_ns = 0;
    }
    if (store->trusted || clock_ns() < store->next_check_ns)
        return;
    if (store->owns_folder && !store_holds_folder(store))
        return;
    if (!store->seen.size || clock_ns() >= store->rested_ns)
        store_note(store, check_and_open(store));
}
