/*
 * The format of the database, and the way from each older one to the next.
 *
 * A new figure needs no new format, since records grow at their end (common/job/records.h). A
 * change to the keys, heads, chunks or tables does: add a step, and raise DATABASE_FORMAT.
 */
#ifndef XSCHED_DAEMON_CACHE_FORMAT_H
#define XSCHED_DAEMON_CACHE_FORMAT_H

#include <lmdb.h>
#include <stdint.h>

enum { DATABASE_FORMAT = 1 }; /* an empty file has format 0 */

/* Beside LMDB's own codes. */
enum {
    DATABASE_FOREIGN = -31000,
    DATABASE_BAD_VALUE,
    DATABASE_KILLS_READER,
    DATABASE_NEWER, /* this and those below say nothing against the file */
    DATABASE_OLDER,
    DATABASE_UNCHECKED,
    DATABASE_UNSETTLED,
    DATABASE_READ_ONLY,
};

/* Step n turns format n into n + 1. */
typedef int format_step(MDB_txn *txn);
extern format_step *const format_steps[DATABASE_FORMAT];

int format_read(MDB_txn *txn, uint32_t *format);
int format_write(MDB_txn *txn, uint32_t format);

/* All steps share the caller's transaction, so a failure or a crash leaves the older file whole. */
int format_migrate(MDB_txn *txn, format_step *const *steps, uint32_t from, uint32_t to);

#endif
