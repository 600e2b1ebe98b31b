#include "daemon/cache/database.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "daemon/cache/folder.h"

enum { MAX_TABLES = 16, READER_SLOT_SIZE = 64, LOCK_HEADER_SIZE = 256 };

const char *database_error(int code)
{
    switch (code) {
    case DATABASE_FOREIGN:
        return "not a cache of xsched's";
    case DATABASE_BAD_VALUE:
        return "a value does not match its checksum";
    case DATABASE_KILLS_READER:
        return "reading it kills a process";
    case DATABASE_NEWER:
        return "a later release wrote it";
    case DATABASE_OLDER:
        return "it has an older format, and must be writable to be migrated";
    case DATABASE_UNCHECKED:
        return "the process that checks it was killed";
    case DATABASE_UNSETTLED:
        return "another program is changing it";
    case DATABASE_READ_ONLY:
        return "it is read-only for this daemon";
    case MDB_VERSION_MISMATCH:
        return "another version of LMDB wrote it (`xschedctl flush` starts a new one)";
    case ENOMEM:
        return "out of memory, or of address space for cache-size (`ulimit -v`)";
    default:
        return mdb_strerror(code);
    }
}

bool database_is_damaged(int code)
{
    if (code >= DATABASE_FOREIGN && code < DATABASE_NEWER)
        return true;
    if (code < MDB_KEYEXIST || code > MDB_LAST_ERRCODE)
        return false;
    return code != MDB_MAP_FULL && code != MDB_MAP_RESIZED && code != MDB_READERS_FULL &&
           code != MDB_VERSION_MISMATCH;
}

int database_end(MDB_txn *txn, int code)
{
    if (!code)
        return mdb_txn_commit(txn);
    if (txn)
        mdb_txn_abort(txn);
    return code;
}

static int find_next_stamp(struct database *database, MDB_txn *txn)
{
    MDB_cursor *cursor;
    int code = mdb_cursor_open(txn, database->order, &cursor);
    if (code)
        return code;
    MDB_val key;
    uint64_t last = 0;
    code = mdb_cursor_get(cursor, &key, NULL, MDB_LAST);
    if (!code && key.mv_size == sizeof last)
        memcpy(&last, key.mv_data, sizeof last);
    mdb_cursor_close(cursor);
    database->next_stamp = be64toh(last) + 1;
    return code == MDB_NOTFOUND ? 0 : code;
}

static int reach_format(struct database *database, MDB_txn *txn)
{
    int code = format_read(txn, &database->format);
    if (code || database->format == DATABASE_FORMAT)
        return code;
    if (database->format > DATABASE_FORMAT)
        return DATABASE_NEWER;
    if (!database->writable)
        return DATABASE_OLDER;
    return format_migrate(txn, format_steps, database->format, DATABASE_FORMAT);
}

static int open_tables(struct database *database, MDB_txn *txn)
{
    static const char *const names[STORE_KINDS] = {"tables", "problems", "files", "plans"};
    int code = reach_format(database, txn);
    for (size_t i = 0; !code && i < STORE_KINDS; i++)
        code = mdb_dbi_open(txn, names[i], 0, &database->heads[i]);
    if (!code)
        code = mdb_dbi_open(txn, "chunks", 0, &database->chunks);
    if (!code)
        code = mdb_dbi_open(txn, "order", 0, &database->order);
    return code ? code : find_next_stamp(database, txn);
}

/* LMDB maps its lock file with holes in it, which on a full disk would be a SIGBUS. */
static int allocate_lock_file(const char *folder, unsigned readers)
{
    int fd = open(folder_path(folder, "lock.mdb").text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    int code = posix_fallocate(fd, 0, LOCK_HEADER_SIZE + (off_t)readers * READER_SLOT_SIZE);
    close(fd);
    return code;
}

static int open_file(struct database *database, const char *folder, size_t map_size,
                     unsigned readers, unsigned flags)
{
    int code = mdb_env_create(&database->env);
    if (code)
        return code;
    mdb_env_set_maxdbs(database->env, MAX_TABLES);
    mdb_env_set_maxreaders(database->env, readers);
    mdb_env_set_mapsize(database->env, map_size);
    MDB_stat root = {0};
    code = mdb_env_open(database->env, folder, MDB_NOTLS | flags, 0600);
    if (!code)
        code = mdb_env_stat(database->env, &root);
    database->page_size = root.ms_psize;
    return code;
}

/* Goes on from open_file(), which gave `code`. */
static int finish_opening(struct database *database, int code)
{
    MDB_txn *txn = NULL;
    if (!code)
        code = mdb_txn_begin(database->env, NULL, database->writable ? 0 : MDB_RDONLY, &txn);
    code = database_end(txn, code ? code : open_tables(database, txn));
    if (code)
        database_close(database);
    return code;
}

int database_open(struct database *database, const char *folder, size_t map_size, unsigned readers)
{
    *database = (struct database){.writable = true};
    int code = allocate_lock_file(folder, readers);
    if (!code)
        code = open_file(database, folder, map_size, readers, 0);
    return finish_opening(database, code);
}

/* LMDB raises a map's size to what the file uses. */
int database_open_bare(struct database *database, const char *folder)
{
    *database = (struct database){0};
    return open_file(database, folder, 1, 1, MDB_RDONLY | MDB_NOLOCK);
}

int database_open_to_read(struct database *database, const char *folder)
{
    return finish_opening(database, database_open_bare(database, folder));
}

void database_close(struct database *database)
{
    if (database->env)
        mdb_env_close(database->env);
    database->env = NULL;
    database->writable = false;
}

int database_pulse(struct database *database)
{
    MDB_txn *txn = NULL;
    int code = mdb_txn_begin(database->env, NULL, 0, &txn);
    return database_end(txn, code ? code : format_write(txn, DATABASE_FORMAT));
}

static uint64_t bytes_of(MDB_txn *txn, MDB_dbi table)
{
    MDB_stat stat = {0};
    mdb_stat(txn, table, &stat);
    return (stat.ms_branch_pages + stat.ms_leaf_pages + stat.ms_overflow_pages) * stat.ms_psize;
}

struct store_usage database_usage(const struct database *database, MDB_txn *txn)
{
    MDB_stat tables = {0};
    MDB_envinfo info = {0};
    mdb_stat(txn, database->heads[STORE_TABLES], &tables);
    mdb_env_info(database->env, &info);
    struct store_usage usage = {
        .open = true,
        .tables = tables.ms_entries,
        .bytes = bytes_of(txn, database->chunks) + bytes_of(txn, database->order),
        .file_bytes = (info.me_last_pgno + 1) * tables.ms_psize,
    };
    for (size_t i = 0; i < STORE_KINDS; i++)
        usage.bytes += bytes_of(txn, database->heads[i]);
    return usage;
}
