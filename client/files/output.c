/* The file is written under a hidden name in the same folder, and renamed when it is whole. */
#include "client/files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_standard_output(const char *path)
{
    struct stat named, standard;
    return !path || strcmp(path, "-") == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
            same_file(&named, &standard) && !S_ISCHR(named.st_mode));
}

/* With its last slash, if it has one. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static bool folder_is_writable(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    return access(folder, W_OK) == 0;
}

bool output_check(const char *path, const char *input, struct error *error)
{
    struct stat named, source;
    if (is_standard_output(path))
        return true;
    if (stat(path, &named) != 0)
        return (*path && errno == ENOENT && folder_is_writable(path)) || fail(path, error);
    if (S_ISDIR(named.st_mode))
        return error_set(error, ERROR_SYSTEM, "%s: %s", path, strerror(EISDIR));
    if (S_ISREG(named.st_mode) && input && stat(input, &source) == 0 && same_file(&named, &source))
        return error_set(error, ERROR_INPUT, "%s: the output would replace the input", path);
    return true;
}

static bool name_temporary(struct output *output, bool exists)
{
    /* A symbolic link stays, and what it points to is replaced. */
    output->target = exists ? realpath(output->path, NULL) : strdup(output->path);
    if (!output->target)
        return false;
    char *name;
    if (asprintf(&name, "%.*s.xsched-XXXXXX", folder_length(output->target), output->target) < 0)
        return false;
    output->temporary = name;
    return true;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static FILE *open_temporary(struct output *output, const struct stat *old)
{
    if (!name_temporary(output, old != NULL))
        return NULL;
    remove_on_signals(output);
    int file = mkostemp(output->temporary, O_CLOEXEC);
    if (file < 0)
        return NULL;
    fchmod(file, old ? old->st_mode & 0777 : new_file_mode());
    FILE *stream = fdopen(file, "w");
    if (!stream) {
        close(file);
        unlink(output->temporary);
    }
    return stream;
}

bool output_open(struct output *output, const char *path, struct error *error)
{
    if (is_standard_output(path)) {
        *output = (struct output){.stream = stdout, .path = "standard output"};
        return true;
    }
    *output = (struct output){.path = path};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    output->stream = exists && !S_ISREG(old.st_mode) ? fopen(path, "we")
                                                     : open_temporary(output, exists ? &old : NULL);
    if (output->stream)
        return true;
    fail(path, error);
    forget(output);
    return false;
}

bool output_commit(struct output *output, struct error *error)
{
    bool done = fflush(output->stream) == 0 && !ferror(output->stream);
    if (done && output->stream != stdout) {
        done = fclose(output->stream) == 0;
        output->stream = NULL;
    }
    if (done && (!output->temporary || rename(output->temporary, output->target) == 0)) {
        forget(output);
        return true;
    }
    fail(output->path, error);
    output_discard(output);
    return false;
}

void output_discard(struct output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    forget(output);
}
