/*
 * The thread that commits jobs' results. What queues up during one commit shares the next, and a
 * hit writes nothing: its use is noted in memory, and saved in batches.
 */
#ifndef XSCHED_DAEMON_WRITER_H
#define XSCHED_DAEMON_WRITER_H

#include "daemon/cache/store.h"

struct writer;

struct writer *writer_start(struct store *store, struct error *error);
void writer_stop(struct writer *writer); /* finishes the queue first; accepts NULL */

/* The queue needs no limit of its own: a job cannot end, or free a result, before its writes. */
void writer_queue(struct writer *writer, struct cache_write *write);
void writer_note_use(struct writer *writer, const struct store_name *name);

/* A hash can be forged, so each user has tables of their own, as key.h has it for problems. */
static inline struct store_name table_name(struct hash table, uint32_t user)
{
    return (struct store_name){{.subject = table, .version = (uint64_t)user << 32}, STORE_TABLES};
}

#endif
