/* What the name of an output leads to, and so how it must be written. */
#ifndef XSCHED_CLIENT_FILES_DESTINATION_H
#define XSCHED_CLIENT_FILES_DESTINATION_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

enum output_kind {
    OUTPUT_DESCRIPTOR, /* one that we were given: "-", /dev/stdout, /dev/fd/N */
    OUTPUT_STREAM,     /* a device, a pipe, or another process's descriptor */
    OUTPUT_OLD_FILE,
    OUTPUT_NEW_FILE,
};

struct output_destination {
    enum output_kind kind;
    int fd;              /* of OUTPUT_DESCRIPTOR */
    char path[PATH_MAX]; /* of the others, after symbolic links */
    struct stat status;  /* zeroed for OUTPUT_NEW_FILE */
};

/* `name` may be NULL, for stdout. False with errno. */
bool destination_find(const char *name, struct output_destination *destination);

/* The path's folder, ending in "/." or just ".". */
void destination_folder(const char *path, char folder[PATH_MAX + 2]);

#endif
