/*
 * A file is written under a hidden name in its folder, and renamed when it is whole. One that
 * cannot be replaced (its folder is closed, it is a mount, it has other names) is copied into then.
 */
#include "client/files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "client/files/destination.h"
#include "client/files/waiting_stream.h"
#include "common/base/util.h"

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ};
static struct output *volatile unfinished;

static void remove_and_die(int number)
{
    for (const struct output *output = unfinished; output; output = output->next)
        unlink(output->temporary);
    raise(number);
}

static void remove_on_signals(struct output *output)
{
    output->next = unfinished;
    unfinished = output;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        struct sigaction old,
            action = {.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(fatal_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &action, NULL);
    }
}

static void forget(struct output *output)
{
    struct output *volatile *link = &unfinished;
    while (*link && *link != output)
        link = &(*link)->next;
    if (*link)
        *link = output->next;
    free(output->target);
    free(output->temporary);
    *output = (struct output){0};
}

static bool fail(const char *path, struct error *error)
{
    return error_set(error, ERROR_SYSTEM, "%s: %s", path, strerror(errno));
}

static bool may_write(const struct output_destination *destination)
{
    char folder[PATH_MAX + 2];
    if (destination->kind == OUTPUT_DESCRIPTOR)
        return true;
    destination_folder(destination->path, folder);
    if (destination->kind != OUTPUT_STREAM && access(folder, W_OK) == 0)
        return true;
    return destination->kind != OUTPUT_NEW_FILE && access(destination->path, W_OK) == 0;
}

static bool is_file(const char *path, const struct stat *status)
{
    struct stat named;
    return S_ISREG(status->st_mode) && stat(path, &named) == 0 && named.st_dev == status->st_dev &&
           named.st_ino == status->st_ino;
}

static const char *name_for_errors(const char *path)
{
    return !path || strcmp(path, "-") == 0 ? "standard output" : path;
}

bool output_check(const char *path, const char *input, struct error *error)
{
    struct output_destination destination;
    if (!destination_find(path, &destination) || !may_write(&destination))
        return fail(name_for_errors(path), error);
    if (input && is_file(input, &destination.status))
        return error_set(error, ERROR_INPUT, "%s: the output would replace the input",
                         name_for_errors(path));
    return true;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static int open_beside(struct output *output, const struct output_destination *destination)
{
    const struct stat *old = &destination->status;
    char folder[PATH_MAX + 2], *name;
    destination_folder(destination->path, folder);
    if (asprintf(&name, "%sxsched-XXXXXX", folder) < 0)
        return -1;
    output->temporary = name;
    remove_on_signals(output);
    int file = mkostemp(name, O_CLOEXEC);
    if (file < 0) {
        *name = '\0';
    } else if (destination->kind == OUTPUT_NEW_FILE) {
        fchmod(file, new_file_mode());
    } else {
        fchmod(file, old->st_mode & 0777);
        if (fchown(file, old->st_uid, old->st_gid) != 0) /* a rename would take it from its owner */
            output->copy_in = true;
    }
    return file;
}

static FILE *open_draft(struct output *output, const struct output_destination *destination)
{
    output->target = strdup(destination->path);
    int file = output->target ? open_beside(output, destination) : -1;
    int cause = errno;
    bool writable = destination->kind == OUTPUT_OLD_FILE && access(destination->path, W_OK) == 0;
    bool closed_folder = file < 0 && (cause == EACCES || cause == EPERM || cause == EROFS);
    output->copy_in =
        writable && (output->copy_in || closed_folder || destination->status.st_nlink > 1);
    errno = cause;
    if (closed_folder && writable)
        file = memfd_create("xsched-output", MFD_CLOEXEC);
    FILE *stream = file < 0 ? NULL : fdopen(file, "w");
    if (file >= 0 && !stream)
        close(file);
    return stream;
}

static FILE *open_stream(struct output *output, const struct output_destination *destination)
{
    switch (destination->kind) {
    case OUTPUT_DESCRIPTOR:
        return destination->fd == STDOUT_FILENO ? stdout : waiting_stream_open(destination->fd);
    case OUTPUT_STREAM:
        return fopen(destination->path, S_ISREG(destination->status.st_mode) ? "ae" : "we");
    default:
        return open_draft(output, destination);
    }
}

bool output_open(struct output *output, const char *path, struct error *error)
{
    struct output_destination destination;
    *output = (struct output){.path = name_for_errors(path)};
    if (destination_find(path, &destination))
        output->stream = open_stream(output, &destination);
    if (output->stream)
        return true;
    fail(output->path, error);
    output_discard(output);
    return false;
}

/* It makes room first, so that a full disk leaves the old content alone. */
static bool copy_all(int draft, int file)
{
    off_t size = lseek(draft, 0, SEEK_END), done = 0;
    if (fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && (errno == ENOSPC || errno == EDQUOT))
        return false;
    while (done < size)
        if (sendfile(file, draft, &done, (size_t)(size - done)) <= 0)
            return false;
    return ftruncate(file, size) == 0;
}

static bool copy_into(int draft, const char *target)
{
    int file = open(target, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool copied = copy_all(draft, file);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return close(file) == 0 && copied;
}

static bool put_in_place(struct output *output)
{
    int draft = fileno(output->stream);
    if (close(dup(draft)) != 0) /* where NFS reports a failed write */
        return false;
    if (output->copy_in || rename(output->temporary, output->target) != 0)
        return copy_into(draft, output->target);
    *output->temporary = '\0';
    return true;
}

bool output_commit(struct output *output, struct error *error)
{
    bool done = fflush(output->stream) == 0 && !ferror(output->stream);
    if (done && output->target)
        done = put_in_place(output);
    if (!done)
        fail(output->path, error);
    output_discard(output);
    return done;
}

void output_discard(struct output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary && *output->temporary)
        unlink(output->temporary);
    forget(output);
}
