/*
 * An audit of an LMDB file's pages. Reading never looks at a page's own number, its dirty flag or
 * the bounds of its free space, but writing trusts them, so damage there survives any walk.
 */
#ifndef XSCHED_DAEMON_PAGES_H
#define XSCHED_DAEMON_PAGES_H

#include <lmdb.h>
#include <stdbool.h>

/* Whether the file is LMDB's, but of another data version or word size than the audit knows. */
bool pages_have_other_layout(int fd);

/*
 * Returns LMDB's code, and passes a file of another layout unseen. It may die of a cut file, and
 * frees nothing, so it is for a child process.
 */
int pages_audit(MDB_txn *txn);

#endif
