#include "client/channel/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "proto/paths.h"
#include "proto/restrictions.h"

/* The rest is the first client's own: fakeroot's LD_PRELOAD, say, or a CI job's other secrets. */
static const char *const passed_on[] = {
    "XSCHED_*",  "XDG_*",     "HOME=*",         "TMPDIR=*",        "PATH=*",
    "AWS_*",     "*_proxy=*", "*_PROXY=*",      "SSL_CERT_*",      "CURL_CA_BUNDLE=*",
    "OPENSSL_*", "NETRC=*",   "?SAN_OPTIONS=*", "UBSAN_OPTIONS=*", "LD_LIBRARY_PATH=*",
};

/* The owner of the folder, or of the nearest one above it that exists. */
static uid_t owner_of(const char *folder)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", folder);
    struct stat status = {0};
    char *path = copy;
    while (stat(path, &status) != 0 && strlen(path) > 1)
        path = dirname(path);
    return status.st_uid;
}

bool launch_allowed(const char *cache_dir, struct error *error)
{
    const char *sudo_user = paths_from_environment("SUDO_UID");
    uid_t owner = sudo_user ? owner_of(cache_dir) : 0;
    if (paths_user() == 0 && owner != 0 && owner == strtoul(sudo_user, NULL, 10))
        return error_set(error, ERROR_SYSTEM, "under sudo, it would leave %s to root", cache_dir);
    /* A build that is restricted as a whole does get a daemon, until a freer client replaces it. */
    const char *restriction = paths_user() == 0 ? NULL : restriction_beyond(getppid());
    return !restriction ||
           error_set(error, ERROR_SYSTEM, "it would keep this client's %s", restriction);
}

static bool is_passed_on(const char *variable)
{
    char name[128];
    snprintf(name, sizeof name, "%.*s=", (int)strcspn(variable, "="), variable);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        if (fnmatch(passed_on[i], name, 0) == 0)
            return true;
    return false;
}

/* `first`, unless it is NULL, is put before the others, and so beats one of the same name. */
static char **daemon_environment(char *first)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **variables = calloc(count + 2, sizeof *variables), **next = variables;
    if (!variables)
        return NULL;
    if (first)
        *next++ = first;
    for (size_t i = 0; i < count; i++)
        if (is_passed_on(environ[i]))
            *next++ = environ[i];
    return variables;
}

static bool find_program(enum daemon_start start, char path[PATH_MAX], struct error *error)
{
    static const char name[] = "xschedd";
    char *place = path;
    if (start == START_BESIDE_PROGRAM) {
        ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof name);
        char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;
        if (!slash)
            return error_set(error, ERROR_SYSTEM, "/proc/self/exe: %m");
        place = slash + 1;
    }
    memcpy(place, name, sizeof name);
    return true;
}

/* Returns 0 or an errno. xschedd closes the other descriptors itself. */
static int spawn(char *const *arguments, char *const *variables, int errors, pid_t *child)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int code = posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    if (!code)
        code = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!code)
        code = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

static bool run_program(const struct launch *launch, int errors, pid_t *child, struct error *error)
{
    char program[PATH_MAX], socket[PATH_MAX + 16];
    if (!find_program(launch->start, program, error))
        return false;
    if (launch->socket)
        snprintf(socket, sizeof socket, "XSCHED_SOCKET=%s", launch->socket);
    char **variables = daemon_environment(launch->socket ? socket : NULL);
    if (!variables)
        return error_no_memory(error);
    int code = spawn((char *[]){program, (char *)launch->flag, NULL}, variables, errors, child);
    free(variables);
    return !code || error_set(error, ERROR_SYSTEM, "%s: %s", program, strerror(code));
}

static bool await_words(const struct launch *launch, int pipe, struct error *error)
{
    struct pollfd fds[] = {{pipe, POLLIN, 0}, {launch->cancel_fd, POLLIN, 0}};
    uint64_t now = clock_ns();
    int ready = 0;
    if (now < launch->deadline_ns)
        ready =
            (int)TEMP_FAILURE_RETRY(poll(fds, 2, (int)((launch->deadline_ns - now) / NS_PER_MS)));
    if (fds[1].revents)
        return error_cancelled(error);
    return ready > 0 ||
           error_set(error, ERROR_SYSTEM, "it is slow to get ready, perhaps checking its cache");
}

/* The daemon lets go of the pipe once it is ready. */
static bool read_last_line(const struct launch *launch, int pipe, struct error *said)
{
    *said = (struct error){.kind = ERROR_SYSTEM};
    size_t length = 0;
    while (await_words(launch, pipe, said)) {
        char text[512];
        ssize_t size = read(pipe, text, sizeof text);
        if (size <= 0)
            return true;
        for (ssize_t i = 0; i < size; i++) {
            if (text[i] == '\n') {
                length = 0;
            } else if (length + 1 < sizeof said->message) {
                said->message[length++] = text[i];
                said->message[length] = '\0';
            }
        }
    }
    return false;
}

/* The child only waits for the daemon, which it has forked, and passes on its status. */
static enum launch_result await_child(const struct launch *launch, pid_t child, int pipe,
                                      struct error *said)
{
    bool in_time = read_last_line(launch, pipe, said);
    if (!in_time)
        kill(child, SIGKILL);
    int status = 0;
    bool known = TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0; /* unless SIGCHLD is ignored */
    if (!in_time)
        return LAUNCH_FAILED;
    if (!known)
        return *said->message ? LAUNCH_CONTESTED : LAUNCH_DONE;
    if (status == 0)
        return LAUNCH_DONE;
    if (!*said->message)
        error_set(said, ERROR_SYSTEM, "xschedd ended without a word");
    return WIFEXITED(status) && WEXITSTATUS(status) == EX_TEMPFAIL ? LAUNCH_CONTESTED
                                                                   : LAUNCH_FAILED;
}

enum launch_result launch_daemon(const struct launch *launch, struct error *said)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(said, ERROR_SYSTEM, "pipe: %m");
        return LAUNCH_FAILED;
    }
    pid_t child = 0;
    bool running = run_program(launch, ends[1], &child, said);
    close(ends[1]);
    enum launch_result result = running ? await_child(launch, child, ends[0], said) : LAUNCH_FAILED;
    close(ends[0]);
    return result;
}
