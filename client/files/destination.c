#include "client/files/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as the kernel has it */

static bool fail(int code)
{
    errno = code;
    return false;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void destination_folder(const char *path, char folder[PATH_MAX + 2])
{
    snprintf(folder, PATH_MAX + 2, "%.*s.", (int)(basename(path) - path), path);
}

/* One that closes on exec was not given to us, but opened here. */
static bool take_descriptor(struct output_destination *destination, long number)
{
    int fd = number >= 0 && number <= INT_MAX ? (int)number : -1;
    destination->kind = OUTPUT_DESCRIPTOR;
    destination->fd = fd;
    if (fcntl(fd, F_GETFD) != 0 || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return fail(EBADF);
    return fstat(fd, &destination->status) == 0;
}

static bool is_in_proc(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* What such a link reads as is no name to write to: the file may be deleted, or a socket. */
static bool take_from_proc(struct output_destination *destination, const char *folder)
{
    char named[PATH_MAX], own[PATH_MAX], *end;
    const char *name = basename(destination->path);
    long number = strtol(name, &end, 10);
    if (*name && !*end && realpath(folder, named) && realpath("/proc/self/fd", own) &&
        strcmp(named, own) == 0)
        return take_descriptor(destination, number);
    destination->kind = OUTPUT_STREAM;
    return stat(destination->path, &destination->status) == 0;
}

static bool take_file(struct output_destination *destination)
{
    struct stat *status = &destination->status, standard;
    if (stat(destination->path, status) != 0) {
        *status = (struct stat){0};
        destination->kind = OUTPUT_NEW_FILE;
        return errno == ENOENT && *destination->path;
    }
    if (S_ISDIR(status->st_mode))
        return fail(EISDIR);
    if (!S_ISCHR(status->st_mode) && fstat(STDOUT_FILENO, &standard) == 0 &&
        same_file(status, &standard))
        return take_descriptor(destination, STDOUT_FILENO);
    destination->kind = S_ISREG(status->st_mode) ? OUTPUT_OLD_FILE : OUTPUT_STREAM;
    return true;
}

static bool replace_end(char path[PATH_MAX], size_t kept, const char *end, size_t length)
{
    if (kept + length >= PATH_MAX)
        return fail(ENAMETOOLONG);
    memcpy(path + kept, end, length);
    path[kept + length] = '\0';
    return true;
}

bool destination_find(const char *name, struct output_destination *destination)
{
    if (!name || strcmp(name, "-") == 0)
        return take_descriptor(destination, STDOUT_FILENO);
    char *path = destination->path;
    if (!replace_end(path, 0, name, strlen(name)))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        char folder[PATH_MAX + 2], target[PATH_MAX];
        destination_folder(path, folder);
        if (is_in_proc(folder))
            return take_from_proc(destination, folder);
        ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0)
            return take_file(destination);
        size_t kept = *target == '/' ? 0 : (size_t)(basename(path) - path);
        if (!replace_end(path, kept, target, (size_t)length))
            return false;
    }
    return fail(ELOOP);
}
