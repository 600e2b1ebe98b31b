/* What store.c, which opens and reads, shares with store_write.c. */
#ifndef XSCHED_DAEMON_STORE_STATE_H
#define XSCHED_DAEMON_STORE_STATE_H

#include <limits.h>
#include <pthread.h>

#include "daemon/cache/database.h"

struct store {
    char folder[PATH_MAX];
    size_t map_size;
    unsigned readers;
    struct counters *counters;

    pthread_mutex_t writing;   /* held for every change, to the file or to this struct */
    pthread_rwlock_t lifetime; /* shared by readers; exclusive to open or close the database */
    struct database database;
    bool trusted;            /* there is no file, or it has been checked: opening it is safe */
    uint64_t quiet_until_ns; /* so that a lasting fault does not fill the log */

    atomic_bool open;
    _Atomic uint64_t tables, bytes, file_bytes;
};

/* All of these need `writing`. */
int store_attach(struct store *store);
void store_detach(struct store *store);
void store_measure(struct store *store);

/* Logs a failure, unless the code is 0. A damaged file is set aside for a new one. */
void store_note(struct store *store, int code);

/* Evicts until the entries leave `bytes` free within their share of the file. */
int store_make_room(struct store *store, uint64_t bytes);

#endif
