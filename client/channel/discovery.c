#include "client/channel/discovery.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "proto/config_file.h"

struct places {
    char socket[PATH_MAX], cache_dir[PATH_MAX];
};

static bool note_place(void *context, const char *key, const char *value, struct error *error)
{
    (void)error;
    struct places *places = context;
    if (strcmp(key, "socket") == 0)
        snprintf(places->socket, PATH_MAX, "%s", value);
    else if (strcmp(key, "cache-dir") == 0 && *value)
        snprintf(places->cache_dir, PATH_MAX, "%s", value);
    return true;
}

bool discover_user_socket(char path[PATH_MAX], struct error *error)
{
    struct places places = {"", ""};
    paths_default_cache(places.cache_dir);
    if (paths_default_config(path) && !config_file_read(path, false, note_place, &places, error))
        return false;
    const char *cache_dir = paths_from_environment("XSCHED_CACHE_DIR");
    if (*places.socket || !paths_default_socket(path, cache_dir ? cache_dir : places.cache_dir))
        memcpy(path, places.socket, PATH_MAX);
    return true;
}

static bool find_program(char path[PATH_MAX], struct error *error)
{
    static const char name[] = "/xschedd";
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof name);
    char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;
    if (!slash)
        return error_set(error, ERROR_SYSTEM, "/proc/self/exe: %m");
    memcpy(slash, name, sizeof name);
    return true;
}

static bool spawn(char *const *arguments, int errors, pid_t *child, struct error *error)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions))
        return error_no_memory(error);
    errno = posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    if (!errno)
        errno = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ);
    bool spawned = !errno || error_set(error, ERROR_SYSTEM, "%s: %m", arguments[0]);
    posix_spawn_file_actions_destroy(&actions);
    return spawned;
}

/* The daemon lets go of the pipe once it is ready. If it fails, its last line says why. */
static void read_last_line(FILE *pipe, struct error *error)
{
    char line[sizeof error->message];
    error_set(error, ERROR_SYSTEM, "xschedd ended without a word");
    while (fgets(line, sizeof line, pipe))
        error_set(error, ERROR_SYSTEM, "%.*s", (int)strcspn(line, "\n"), line);
}

static enum launch await_launch(pid_t child)
{
    int status;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return LAUNCH_CONTESTED; /* SIGCHLD is ignored, so only connecting can tell */
    if (!WIFEXITED(status))
        return LAUNCH_FAILED;
    if (WEXITSTATUS(status) == EX_TEMPFAIL)
        return LAUNCH_CONTESTED;
    return WEXITSTATUS(status) ? LAUNCH_FAILED : LAUNCH_READY;
}

enum launch launch_daemon(enum daemon_start start, const char *socket, struct error *error)
{
    char program[PATH_MAX] = "xschedd";
    char *arguments[] = {program, "--detach", socket ? "--socket" : NULL, (char *)socket, NULL};
    int ends[2];
    if ((start == START_BESIDE_PROGRAM && !find_program(program, error)) ||
        (pipe2(ends, O_CLOEXEC) && !error_set(error, ERROR_SYSTEM, "pipe: %m")))
        return LAUNCH_FAILED;
    pid_t child = 0;
    FILE *errors = fdopen(ends[0], "r");
    bool spawned = errors ? spawn(arguments, ends[1], &child, error) : error_no_memory(error);
    close(ends[1]);
    if (spawned)
        read_last_line(errors, error);
    if (errors)
        fclose(errors);
    else
        close(ends[0]);
    return spawned ? await_launch(child) : LAUNCH_FAILED;
}
