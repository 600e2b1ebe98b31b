/*
 * The store's files in the cache folder:
 *
 *     data.mdb, lock.mdb  the database
 *     data.mdb.clean      its size and times at a clean stop; while they match, it is not checked
 *     data.mdb.damaged    the last file that was set aside
 *     data.mdb.new        a compact copy, while it is being made
 *     CACHEDIR.TAG        tells backup tools to skip the folder
 */
#ifndef XSCHED_DAEMON_CACHE_FOLDER_H
#define XSCHED_DAEMON_CACHE_FOLDER_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define DATA_FILE "data.mdb"
#define DAMAGED_FILE DATA_FILE ".damaged"
#define COPY_FILE DATA_FILE ".new"

struct folder_path {
    char text[PATH_MAX + 32];
};

struct folder_path folder_path(const char *folder, const char *name);

/* Changes whenever a file is replaced or written. All zero for no file. */
struct file_mark {
    uint64_t device, inode;
    int64_t size, seconds, nanoseconds;
};

struct file_mark folder_mark(const char *folder); /* of the database */
struct file_mark file_mark(int fd);

/* The note is good for one start, so a file that kills this daemon is checked by the next. */
void folder_note_clean_stop(const char *folder);
bool folder_take_clean_note(const char *folder);

void folder_tag(const char *folder);

/* How far the database may still grow on its disk, up to `most`. */
int64_t folder_room(const char *folder, uint64_t most);

#endif
