/*
 * An audit of an LMDB file's pages. Reading never looks at a page's own number, its dirty flag or
 * the bounds of its free space, but writing trusts them, so damage there survives any walk.
 */
#ifndef XSCHED_DAEMON_PAGES_H
#define XSCHED_DAEMON_PAGES_H

#include <lmdb.h>

/* It may die of a cut file, and frees nothing, so it is for a child process. Returns LMDB's code.
 */
int pages_audit(MDB_txn *txn);

#endif
