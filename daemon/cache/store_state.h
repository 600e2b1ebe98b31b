/* What store.c, store_file.c and store_write.c share. */
#ifndef XSCHED_DAEMON_STORE_STATE_H
#define XSCHED_DAEMON_STORE_STATE_H

#include <pthread.h>

#include "daemon/cache/database.h"
#include "daemon/cache/folder.h"

struct store {
    char folder[PATH_MAX]; /* empty for none */
    bool owns_folder;      /* the daemon has its lock, and so may change what is in it */
    unsigned readers;
    struct counters *counters;

    pthread_mutex_t writing;   /* held for every change, to the file or to the fields below */
    pthread_rwlock_t lifetime; /* shared by readers; exclusive to open or close the database */
    struct database database;
    bool (*holds_folder)(void *context); /* NULL for always */
    void *guard_context;
    size_t map_size;
    int64_t capacity; /* the map, or as much of it as the disk had room for at the last write */

    struct file_mark seen;   /* the file as we last left it or found it */
    bool trusted;            /* that file has been checked, or is none: opening it is safe */
    uint64_t settled_ns;     /* until then, whoever changed it may not have finished */
    uint64_t next_check_ns;  /* of that same file, which could not be checked */
    uint64_t rested_ns;      /* no check starts before then, if the last one was long */
    uint64_t quiet_until_ns; /* so that a lasting fault does not fill the log */

    _Atomic uint64_t next_look_ns;
    atomic_int fault; /* why results are not being kept, or 0 */
    atomic_bool open;
    _Atomic uint64_t tables, bytes, file_bytes;
};

/* All of these need `writing`, and those that return a number return a code of database.h. */

int store_find_file(struct store *store); /* the first time */
bool store_file_is_unchanged(const struct store *store);
bool store_holds_folder(const struct store *store);

/* Call it before touching the database. It may close one file, and check and open another. */
void store_follow_file(struct store *store);

int store_reopen(struct store *store); /* a trusted file; only to read, if need be */
void store_detach(struct store *store);
int store_empty(struct store *store); /* fails only if the file cannot be deleted */

/* Call it after every write, or that would be taken for another program's. */
void store_measure(struct store *store);

/* Records how opening or writing went, and logs a failure. A damaged file makes way for a new one.
 */
void store_note(struct store *store, int code);

/* Evicts until the entries leave `bytes` free within their share of the capacity. */
int store_make_room(struct store *store, uint64_t bytes);

#endif
