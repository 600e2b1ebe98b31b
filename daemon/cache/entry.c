/* How one value lies in the database: a head, its chunks, and its place in the order of use. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/hash_parts.h"
#include "daemon/cache/database.h"

enum {
    PAGE_HEADER_SIZE = 16,
    CHUNK_SIZE = 4096 - PAGE_HEADER_SIZE, /* whatever the size of the file's pages */
    CHUNK_NODE_SIZE = CHUNK_SIZE + 32,    /* with its key, where several share a larger page */
};

_Static_assert(sizeof(struct cache_key) == 32 && sizeof(struct store_name) == 40,
               "keys are stored as they lie, so a change needs a step in format.c");

struct head {
    uint64_t id; /* the stamp that it was put with */
    uint64_t stamp;
    uint64_t size;
    struct hash checksum; /* of the name and the value */
};

/* Big-endian, so that new chunks go at the end and a value's chunks lie together. */
struct chunk_key {
    uint64_t id, number;
};

static struct hash checksum(const struct store_name *name, const void *data, size_t size)
{
    struct hash parts[] = {hash_part(name, sizeof *name), hash_part(data, size)};
    return HASH_OF_PARTS(parts);
}

static MDB_val head_key(const struct store_name *name)
{
    return (MDB_val){sizeof name->key, (void *)&name->key};
}

static size_t chunk_size(size_t size, size_t at)
{
    return size - at < CHUNK_SIZE ? size - at : CHUNK_SIZE;
}

uint64_t entry_footprint(const struct database *database, size_t size)
{
    uint64_t chunks_per_page = (database->page_size - PAGE_HEADER_SIZE) / CHUNK_NODE_SIZE;
    uint64_t bytes_per_page = CHUNK_SIZE * (chunks_per_page ? chunks_per_page : 1);
    uint64_t keys = size / 64;
    return size * database->page_size / bytes_per_page + keys + database->page_size;
}

static int get_head(const struct database *database, MDB_txn *txn, const struct store_name *name,
                    struct head *head)
{
    MDB_val key = head_key(name), value;
    int code = mdb_get(txn, database->heads[name->kind], &key, &value);
    if (code || value.mv_size != sizeof *head)
        return code ? code : DATABASE_BAD_VALUE;
    memcpy(head, value.mv_data, sizeof *head);
    return 0;
}

static int read_chunks(const struct database *database, MDB_txn *txn, const struct head *head,
                       uint8_t *data)
{
    MDB_cursor *cursor;
    int code = mdb_cursor_open(txn, database->chunks, &cursor);
    if (code)
        return code;
    struct chunk_key first = {htobe64(head->id), 0};
    for (size_t at = 0; !code && at < head->size; at += CHUNK_SIZE) {
        MDB_val key = {sizeof first, &first}, chunk;
        code = mdb_cursor_get(cursor, &key, &chunk, at ? MDB_NEXT : MDB_SET);
        if (code == MDB_NOTFOUND || (!code && chunk.mv_size != chunk_size(head->size, at)))
            code = DATABASE_BAD_VALUE;
        if (!code)
            memcpy(data + at, chunk.mv_data, chunk.mv_size);
    }
    mdb_cursor_close(cursor);
    return code;
}

int entry_get(const struct database *database, MDB_txn *txn, const struct store_name *name,
              struct cache_bytes *value)
{
    struct head head;
    MDB_stat chunks;
    int code = get_head(database, txn, name, &head);
    if (code || (code = mdb_stat(txn, database->chunks, &chunks)) != 0)
        return code;
    if (head.size / CHUNK_SIZE > chunks.ms_entries)
        return DATABASE_BAD_VALUE;
    uint8_t *data = malloc(head.size + 1);
    code = data ? read_chunks(database, txn, &head, data) : ENOMEM;
    if (!code && !hash_equal(head.checksum, checksum(name, data, head.size)))
        code = DATABASE_BAD_VALUE;
    if (code)
        free(data);
    else
        *value = (struct cache_bytes){data, head.size};
    return code;
}

static int forget_use(const struct database *database, MDB_txn *txn, uint64_t stamp)
{
    uint64_t ordered = htobe64(stamp);
    MDB_val key = {sizeof ordered, &ordered};
    int code = mdb_del(txn, database->order, &key, NULL);
    return code == MDB_NOTFOUND ? 0 : code;
}

/* Writes the head as the most recently used. */
static int put_head(struct database *database, MDB_txn *txn, const struct store_name *name,
                    struct head *head)
{
    head->stamp = database->next_stamp++;
    uint64_t ordered = htobe64(head->stamp);
    MDB_val key = head_key(name), value = {sizeof *head, head};
    MDB_val use = {sizeof ordered, &ordered}, user = {sizeof *name, (void *)name};
    int code = mdb_put(txn, database->heads[name->kind], &key, &value, 0);
    return code ? code : mdb_put(txn, database->order, &use, &user, MDB_APPEND);
}

static int delete_entry(const struct database *database, MDB_txn *txn,
                        const struct store_name *name)
{
    struct head head;
    int code = get_head(database, txn, name, &head);
    if (code)
        return code == MDB_NOTFOUND ? 0 : code;
    for (uint64_t number = 0; !code; number++) {
        struct chunk_key chunk = {htobe64(head.id), htobe64(number)};
        code = mdb_del(txn, database->chunks, &(MDB_val){sizeof chunk, &chunk}, NULL);
    }
    if (code != MDB_NOTFOUND)
        return code;
    MDB_val key = head_key(name);
    code = mdb_del(txn, database->heads[name->kind], &key, NULL);
    return code ? code : forget_use(database, txn, head.stamp);
}

int entry_put(struct database *database, MDB_txn *txn, const struct store_entry *entry)
{
    struct head head = {
        .id = database->next_stamp,
        .size = entry->size,
        .checksum = checksum(&entry->name, entry->data, entry->size),
    };
    int code = delete_entry(database, txn, &entry->name);
    for (size_t at = 0; !code && at < entry->size; at += CHUNK_SIZE) {
        struct chunk_key key = {htobe64(head.id), htobe64(at / CHUNK_SIZE)};
        MDB_val chunk = {chunk_size(entry->size, at), (uint8_t *)entry->data + at};
        code = mdb_put(txn, database->chunks, &(MDB_val){sizeof key, &key}, &chunk, MDB_APPEND);
    }
    return code ? code : put_head(database, txn, &entry->name, &head);
}

int entry_touch(struct database *database, MDB_txn *txn, const struct store_name *name)
{
    struct head head;
    int code = get_head(database, txn, name, &head);
    if (code)
        return code == MDB_NOTFOUND ? 0 : code;
    code = forget_use(database, txn, head.stamp);
    return code ? code : put_head(database, txn, name, &head);
}

int entry_evict_oldest(const struct database *database, MDB_txn *txn, enum store_kind *kind)
{
    MDB_cursor *cursor;
    int code = mdb_cursor_open(txn, database->order, &cursor);
    if (code)
        return code;
    MDB_val use, user;
    struct store_name name = {.kind = STORE_KINDS};
    code = mdb_cursor_get(cursor, &use, &user, MDB_FIRST);
    if (!code && user.mv_size == sizeof name)
        memcpy(&name, user.mv_data, sizeof name);
    if (!code)
        code = mdb_cursor_del(cursor, 0);
    mdb_cursor_close(cursor);
    if (code || name.kind >= STORE_KINDS)
        return code ? code : DATABASE_BAD_VALUE;
    *kind = (enum store_kind)name.kind;
    return delete_entry(database, txn, &name);
}
