/*
 * One LMDB file, in the store's format:
 *
 *     meta                            "format" -> the version, then its complement
 *     tables, problems, files, plans  key -> a head
 *     chunks                          a head's id, chunk number -> a page's worth of its value
 *     order                           a head's stamp -> its name, oldest use first
 *
 * LMDB needs adjacent free pages for a larger value, and after some churn a file has none. With a
 * page to a chunk, every free page is of use. A hit rewrites only the small head.
 *
 * Functions return LMDB's codes. One thread at a time may write.
 */
#ifndef XSCHED_DAEMON_DATABASE_H
#define XSCHED_DAEMON_DATABASE_H

#include "daemon/cache/format.h"
#include "daemon/cache/store.h"

struct database {
    MDB_env *env; /* NULL when closed */
    MDB_dbi heads[STORE_KINDS], chunks, order;
    bool writable;
    uint32_t format;
    size_t page_size; /* of the machine that made the file, up to 32 KiB */
    uint64_t next_stamp;
};

const char *database_error(int code);

/* Whether a failure lies in the file, and not in the disk, the permissions or this program. */
bool database_is_damaged(int code);

/* Creates the file if there is none, migrates an older one, and leaves a newer one as it is. */
int database_open(struct database *database, const char *folder, size_t map_size, unsigned readers);

/* These two take no lock, write nothing, and map no more than the file holds. */
int database_open_to_read(struct database *database, const char *folder);
int database_open_bare(struct database *database, const char *folder); /* only `env`; any format */

void database_close(struct database *database);

/* Commits if `code` is 0, and otherwise aborts and returns it. `txn` may then be NULL. */
int database_end(MDB_txn *txn, int code);

/* A commit that changes nothing. Freed pages can be used again only after two more commits. */
int database_pulse(struct database *database);

struct store_usage database_usage(const struct database *database, MDB_txn *txn);

int entry_get(const struct database *database, MDB_txn *txn, const struct store_name *name,
              struct cache_bytes *value);
int entry_put(struct database *database, MDB_txn *txn, const struct store_entry *entry);
int entry_touch(struct database *database, MDB_txn *txn, const struct store_name *name);
int entry_evict_oldest(const struct database *database, MDB_txn *txn, enum store_kind *kind);

/* About how much of the file a value of this size takes, and not less. */
uint64_t entry_footprint(const struct database *database, size_t size);

#endif
