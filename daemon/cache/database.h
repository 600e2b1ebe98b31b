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

#include <lmdb.h>

#include "daemon/cache/store.h"

enum { DATABASE_FORMAT = 1 };

/* Beside LMDB's own codes. */
enum { DATABASE_FOREIGN = -31000, DATABASE_NEWER, DATABASE_BAD_VALUE };

struct database {
    MDB_env *env; /* NULL when closed */
    MDB_dbi meta, heads[STORE_KINDS], chunks, order;
    uint32_t format;
    uint64_t next_stamp;
};

const char *database_error(int code);

/* Whether a failure lies in the file, and not in the disk or the permissions. */
bool database_is_damaged(int code);

/* Creates the file if there is none. It leaves one of another format as it is. */
int database_open(struct database *database, const char *folder, size_t map_size, unsigned readers);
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

/*
 * A damaged page or a cut file kills the process that maps it, so this has a child process open,
 * walk and write the file. Returns the child's verdict, and fills in the error unless that is 0.
 */
int database_check(const char *folder, size_t map_size, unsigned readers, struct error *error);

#endif
