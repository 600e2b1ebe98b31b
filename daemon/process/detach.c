#include "daemon/process/detach.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/base/log.h"

enum { MAX_LOG_SIZE = 1 << 20 };

static bool redirect(int target, const char *path, int flags)
{
    int fd = open(path, flags, 0600);
    if (fd >= 0 && fd != target) {
        dup2(fd, target);
        close(fd);
    }
    return fd >= 0;
}

static _Noreturn void await_child(pid_t child, int ready)
{
    char byte;
    int status = 0;
    if (read(ready, &byte, 1) == 1)
        _exit(EXIT_SUCCESS);
    if (waitpid(child, &status, 0) > 0 && WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    if (WIFSIGNALED(status))
        log_line("died as it started: %s", strsignal(WTERMSIG(status)));
    _exit(EXIT_FAILURE);
}

bool detach_begin(struct detachment *detachment, struct error *error)
{
    closefrom(STDERR_FILENO + 1);
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, "/dev/null", O_WRONLY);
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child > 0) {
        close(ends[1]);
        await_child(child, ends[0]);
    }
    if (child < 0 || setsid() < 0 || chdir("/") != 0)
        return error_set(error, ERROR_SYSTEM, "cannot detach: %m");
    close(ends[0]);
    detachment->ready = ends[1];
    return true;
}

static bool open_log(const char *folder)
{
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s/log", folder);
    return redirect(STDERR_FILENO, path, O_WRONLY | O_CREAT | O_APPEND);
}

void detach_open_log(struct detachment *detachment, const char *folder)
{
    detachment->caller = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (!open_log(folder)) {
        log_line("%s/log: %m; keeping no log", folder);
        redirect(STDERR_FILENO, "/dev/null", O_WRONLY);
    }
    log_with_time(true);
}

void detach_fail(const struct detachment *detachment)
{
    dup2(detachment->caller, STDERR_FILENO);
    log_with_time(false);
}

void detach_finish(const struct detachment *detachment)
{
    close(detachment->caller);
    if (write(detachment->ready, "", 1) != 1)
        log_line("the client that started this daemon has not waited for it");
    close(detachment->ready);
}

void detach_rotate_log(const char *folder)
{
    char path[PATH_MAX + 8], older[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s/log", folder);
    snprintf(older, sizeof older, "%s/log.old", folder);
    struct stat file;
    if (stat(path, &file) == 0 && file.st_size > MAX_LOG_SIZE && rename(path, older) == 0)
        open_log(folder);
}
