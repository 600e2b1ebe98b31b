#include "daemon/cache/format.h"

#include <assert.h>
#include <string.h>

#include "common/base/util.h"

static const char format_key[] = "format";

static int create_tables(MDB_txn *txn)
{
    static const char *const names[] = {"meta",  "tables", "problems", "files",
                                        "plans", "chunks", "order"};
    MDB_dbi table;
    int code = 0;
    for (size_t i = 0; !code && i < COUNT_OF(names); i++)
        code = mdb_dbi_open(txn, names[i], MDB_CREATE, &table);
    return code;
}

format_step *const format_steps[DATABASE_FORMAT] = {create_tables};

/* The complement tells a later release's number from a flipped bit. */
int format_read(MDB_txn *txn, uint32_t *format)
{
    MDB_stat root;
    int code = mdb_env_stat(mdb_txn_env(txn), &root);
    *format = 0;
    if (code || !root.ms_entries)
        return code;

    uint32_t words[2];
    MDB_dbi meta;
    MDB_val key = {strlen(format_key), (void *)format_key}, value;
    code = mdb_dbi_open(txn, "meta", 0, &meta);
    if (!code)
        code = mdb_get(txn, meta, &key, &value);
    if (code > 0)
        return code; /* the system's, such as ENOMEM */
    if (code || value.mv_size != sizeof words)
        return DATABASE_FOREIGN;
    memcpy(words, value.mv_data, sizeof words);
    *format = words[0];
    return words[0] && words[0] == ~words[1] ? 0 : DATABASE_FOREIGN;
}

int format_write(MDB_txn *txn, uint32_t format)
{
    uint32_t words[] = {format, ~format};
    MDB_dbi meta;
    MDB_val key = {strlen(format_key), (void *)format_key}, value = {sizeof words, words};
    int code = mdb_dbi_open(txn, "meta", 0, &meta);
    return code ? code : mdb_put(txn, meta, &key, &value, 0);
}

int format_migrate(MDB_txn *txn, format_step *const *steps, uint32_t from, uint32_t to)
{
    assert(from < to);
    int code = 0;
    for (uint32_t format = from; !code && format < to; format++)
        code = steps[format](txn);
    return code ? code : format_write(txn, to);
}
