/*
 * The store's files, and reading. In the cache folder:
 *
 *     data.mdb, lock.mdb  the database
 *     data.mdb.clean      its size and times at a clean stop; while they match, it is not checked
 *     data.mdb.damaged    the last file that was set aside
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "daemon/base/log.h"
#include "daemon/cache/store_state.h"

enum {
    SMALL_FILES_SIZE = 64 << 10, /* of the size limit, left for the folder's other files */
    DESCRIPTION_SIZE = 128,
    QUIET_SECONDS = 600,
};

struct path {
    char text[PATH_MAX + 32];
};

static struct path data_path(const struct store *store, const char *suffix)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/data.mdb%s", store->folder, suffix);
    return path;
}

static size_t map_size_within(uint64_t size_limit)
{
    return (size_limit / SMALL_FILES_SIZE - 1) * SMALL_FILES_SIZE;
}

static bool describe_file(const struct store *store, char text[DESCRIPTION_SIZE])
{
    struct stat file;
    return stat(data_path(store, "").text, &file) == 0 &&
           snprintf(text, DESCRIPTION_SIZE, "%ju %jd %jd.%09ld %jd.%09ld\n", (uintmax_t)file.st_ino,
                    (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec,
                    (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec) > 0;
}

static void note_clean_stop(const struct store *store)
{
    char text[DESCRIPTION_SIZE];
    FILE *note = describe_file(store, text) ? fopen(data_path(store, ".clean").text, "we") : NULL;
    if (note) {
        fputs(text, note);
        fclose(note);
    }
}

/* The note is good for one start, so a file that kills this daemon is checked by the next. */
static bool take_clean_note(const struct store *store)
{
    char noted[DESCRIPTION_SIZE], actual[DESCRIPTION_SIZE];
    FILE *note = fopen(data_path(store, ".clean").text, "re");
    if (!note)
        return false;
    bool matches = fgets(noted, sizeof noted, note) && describe_file(store, actual) &&
                   strcmp(noted, actual) == 0;
    fclose(note);
    return unlink(data_path(store, ".clean").text) == 0 && matches;
}

void store_measure(struct store *store)
{
    struct store_usage usage = {0};
    MDB_txn *txn;
    if (store->database.env && mdb_txn_begin(store->database.env, NULL, MDB_RDONLY, &txn) == 0) {
        usage = database_usage(&store->database, txn);
        mdb_txn_abort(txn);
    }
    store->open = usage.open;
    store->tables = usage.tables;
    store->bytes = usage.bytes;
    store->file_bytes = usage.file_bytes;
}

struct store_usage store_usage(struct store *store)
{
    return (struct store_usage){store->open, store->tables, store->bytes, store->file_bytes};
}

int store_attach(struct store *store)
{
    bool fresh = access(data_path(store, "").text, F_OK) != 0;
    pthread_rwlock_wrlock(&store->lifetime);
    int code = database_open(&store->database, store->folder, store->map_size, store->readers);
    pthread_rwlock_unlock(&store->lifetime);
    if (code && fresh)
        unlink(data_path(store, "").text); /* half a header would later pass for damage */
    store_measure(store);
    return code;
}

void store_detach(struct store *store)
{
    pthread_rwlock_wrlock(&store->lifetime);
    database_close(&store->database);
    pthread_rwlock_unlock(&store->lifetime);
    store_measure(store);
}

static int set_aside(struct store *store, const char *cause)
{
    struct path data = data_path(store, ""), aside = data_path(store, ".damaged");
    store_detach(store);
    counter_add(store->counters, COUNT_DAMAGED, 1);
    log_line("%s is damaged: %s; setting it aside as %s", data.text, cause, aside.text);
    store->trusted = rename(data.text, aside.text) == 0;
    return store->trusted ? store_attach(store) : errno;
}

/* LMDB reports a write that the disk cut short as EIO. */
static int true_cause(const struct store *store, int code)
{
    struct statvfs disk;
    return code == EIO && statvfs(store->folder, &disk) == 0 && disk.f_bavail == 0 ? ENOSPC : code;
}

void store_note(struct store *store, int code)
{
    if (database_is_damaged(code))
        code = set_aside(store, database_error(code));
    if (!code || clock_ns() < store->quiet_until_ns)
        return;
    log_line("cannot write the cache in %s: %s; results are not being kept", store->folder,
             database_error(true_cause(store, code)));
    store->quiet_until_ns = clock_ns() + QUIET_SECONDS * NS_PER_SECOND;
}

/* An LMDB file never gets shorter, so one that is over a lowered limit is copied. */
static int shrink(struct store *store)
{
    struct path data = data_path(store, ""), copy = data_path(store, ".new");
    struct stat file;
    if (stat(data.text, &file) != 0 || (size_t)file.st_size <= store->map_size)
        return 0;
    log_line("%s is over cache-size; evicting and compacting", data.text);
    pthread_rwlock_wrlock(&store->lifetime); /* deleting needs free pages too */
    int code = mdb_env_set_mapsize(store->database.env, 2 * (size_t)file.st_size);
    pthread_rwlock_unlock(&store->lifetime);
    int fd = open(copy.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (!code)
        code = fd < 0 ? errno : store_make_room(store, 0);
    if (!code)
        code = mdb_env_copyfd2(store->database.env, fd, MDB_CP_COMPACT);
    store_detach(store);
    if (code || fsync(fd) != 0 || rename(copy.text, data.text) != 0) {
        log_line("cannot compact the cache: %s; emptying it", database_error(code ? code : errno));
        unlink(copy.text);
        unlink(data.text);
    }
    if (fd >= 0)
        close(fd);
    return store_attach(store);
}

static int check_and_attach(struct store *store)
{
    unlink(data_path(store, ".new").text);
    struct error cause;
    int code = take_clean_note(store) || access(data_path(store, "").text, F_OK) != 0
                   ? 0
                   : database_check(store->folder, store->map_size, store->readers, &cause);
    if (database_is_damaged(code))
        return set_aside(store, cause.message);
    if (code && code != DATABASE_NEWER)
        return code;
    store->trusted = true;
    code = store_attach(store);
    return code ? code : shrink(store);
}

struct store *store_open(const char *folder, uint64_t size_limit, unsigned readers,
                         struct counters *counters, struct error *error)
{
    struct store *store = malloc(sizeof *store);
    if (!store) {
        error_no_memory(error);
        return NULL;
    }
    *store = (struct store){
        .map_size = map_size_within(size_limit),
        .readers = readers,
        .counters = counters,
        .writing = PTHREAD_MUTEX_INITIALIZER,
        .lifetime = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
    };
    snprintf(store->folder, sizeof store->folder, "%s", folder ? folder : "");
    int code = folder ? check_and_attach(store) : 0;
    if (code == DATABASE_NEWER) {
        error_set(error, ERROR_INPUT, "%s has format version %u, and this xschedd reads version %d",
                  data_path(store, "").text, store->database.format, DATABASE_FORMAT);
        free(store);
        return NULL;
    }
    store_note(store, code);
    return store;
}

void store_close(struct store *store)
{
    if (store && store->database.env) {
        store_detach(store);
        note_clean_stop(store);
    }
    free(store);
}

bool store_clear(struct store *store, struct error *error)
{
    if (!*store->folder)
        return error_set(error, ERROR_SYSTEM, "the daemon has no cache folder; see its log");
    pthread_mutex_lock(&store->writing);
    store_detach(store);
    unlink(data_path(store, ".damaged").text);
    int code = unlink(data_path(store, "").text) == 0 || errno == ENOENT ? 0 : errno;
    store->trusted = store->trusted || !code;
    if (store->trusted)
        store_note(store, store_attach(store));
    pthread_mutex_unlock(&store->writing);
    return !code ||
           error_set(error, ERROR_SYSTEM, "%s: %s", data_path(store, "").text, strerror(code));
}

void store_resize(struct store *store, uint64_t size_limit)
{
    pthread_mutex_lock(&store->writing);
    store->map_size = map_size_within(size_limit);
    if (store->trusted) {
        store_detach(store);
        int code = store_attach(store);
        store_note(store, code ? code : shrink(store));
    }
    pthread_mutex_unlock(&store->writing);
}

static MDB_txn *begin_reading(struct store *store)
{
    MDB_txn *txn;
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
