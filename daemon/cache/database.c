#include "daemon/cache/database.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { DATABASE_COUNT = STORE_KINDS + 3, READER_SLOT_SIZE = 64, LOCK_HEADER_SIZE = 256 };

static const char format_key[] = "format";

const char *database_error(int code)
{
    if (code == DATABASE_FOREIGN)
        return "not a cache of xsched's";
    return code == DATABASE_BAD_VALUE ? "a value does not match its checksum" : mdb_strerror(code);
}

bool database_is_damaged(int code)
{
    return code < 0 && code != DATABASE_NEWER && code != MDB_MAP_FULL && code != MDB_READERS_FULL;
}

int database_end(MDB_txn *txn, int code)
{
    if (!code)
        return mdb_txn_commit(txn);
    if (txn)
        mdb_txn_abort(txn);
    return code;
}

static int write_format(const struct database *database, MDB_txn *txn)
{
    uint32_t format[] = {DATABASE_FORMAT, ~(uint32_t)DATABASE_FORMAT};
    MDB_val key = {strlen(format_key), (void *)format_key}, value = {sizeof format, format};
    return mdb_put(txn, database->meta, &key, &value, 0);
}

/* The complement tells a later release's number from a flipped bit. */
static int read_format(struct database *database, MDB_txn *txn)
{
    uint32_t format[2];
    MDB_val key = {strlen(format_key), (void *)format_key}, value;
    if (mdb_dbi_open(txn, "meta", 0, &database->meta) ||
        mdb_get(txn, database->meta, &key, &value) || value.mv_size != sizeof format)
        return DATABASE_FOREIGN;
    memcpy(format, value.mv_data, sizeof format);
    database->format = format[0];
    if (format[0] != ~format[1] || format[0] < DATABASE_FORMAT)
        return DATABASE_FOREIGN;
    return format[0] > DATABASE_FORMAT ? DATABASE_NEWER : 0;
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

static int open_tables(struct database *database, MDB_txn *txn)
{
    static const char *const names[STORE_KINDS] = {"tables", "problems", "files", "plans"};
    MDB_stat root;
    int code = mdb_env_stat(database->env, &root);
    unsigned flags = root.ms_entries ? 0 : MDB_CREATE;
    if (!code)
        code =
            flags ? mdb_dbi_open(txn, "meta", flags, &database->meta) : read_format(database, txn);
    if (!code && flags)
        code = write_format(database, txn);
    for (size_t i = 0; !code && i < STORE_KINDS; i++)
        code = mdb_dbi_open(txn, names[i], flags, &database->heads[i]);
    if (!code)
        code = mdb_dbi_open(txn, "chunks", flags, &database->chunks);
    if (!code)
        code = mdb_dbi_open(txn, "order", flags, &database->order);
    return code ? code : find_next_stamp(database, txn);
}

/* LMDB maps its lock file with holes in it, which on a full disk would be a SIGBUS. */
static int allocate_lock_file(const char *folder, unsigned readers)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/lock.mdb", folder);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    int code = posix_fallocate(fd, 0, LOCK_HEADER_SIZE + (off_t)readers * READER_SLOT_SIZE);
    close(fd);
    return code;
}

int database_open(struct database *database, const char *folder, size_t map_size, unsigned readers)
{
    *database = (struct database){0};
    int code = allocate_lock_file(folder, readers);
    if (!code)
        code = mdb_env_create(&database->env);
    if (code)
        return code;
    mdb_env_set_maxdbs(database->env, DATABASE_COUNT);
    mdb_env_set_maxreaders(database->env, readers);
    mdb_env_set_mapsize(database->env, map_size);
    MDB_txn *txn = NULL;
    code = mdb_env_open(database->env, folder, MDB_NOTLS, 0600);
    if (!code)
        code = mdb_txn_begin(database->env, NULL, 0, &txn);
    code = database_end(txn, code ? code : open_tables(database, txn));
    if (code)
        database_close(database);
    return code;
}

void database_close(struct database *database)
{
    if (database->env)
        mdb_env_close(database->env);
    database->env = NULL;
}

int database_pulse(struct database *database)
{
    MDB_txn *txn = NULL;
    int code = mdb_txn_begin(database->env, NULL, 0, &txn);
    return database_end(txn, code ? code : write_format(database, txn));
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
