#include "tests/support/private_daemon.h"

#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "private daemon: cannot %s\n", what);
    abort();
}

static bool listens(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int probe = socket(AF_UNIX, SOCK_STREAM, 0);
    bool connected = connect(probe, (struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return connected;
}

static pid_t launch(const struct private_daemon *daemon)
{
    char self[PATH_MAX] = "", program[PATH_MAX], cache[96], log[96], home[96];
    require(readlink("/proc/self/exe", self, sizeof self - 1) > 0, "find this program");
    snprintf(program, sizeof program, "%s/../../xschedd", dirname(self));
    snprintf(cache, sizeof cache, "%s/cache", daemon->folder);
    snprintf(log, sizeof log, "%s/log", daemon->folder);
    snprintf(home, sizeof home, "HOME=%s", daemon->folder);
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDERR_FILENO);
    execle(program, program, "--socket", daemon->socket, "--cache-dir", cache, NULL,
           (char *[]){home, NULL});
    _exit(127);
}

void private_daemon_start(struct private_daemon *daemon)
{
    if (!*daemon->folder) {
        snprintf(daemon->folder, sizeof daemon->folder, "/tmp/xsched-XXXXXX");
        require(mkdtemp(daemon->folder), "make a folder");
        snprintf(daemon->socket, sizeof daemon->socket, "%s/socket", daemon->folder);
    }
    daemon->pid = launch(daemon);
    require(daemon->pid > 0, "fork");
    while (!listens(daemon->socket)) {
        require(waitpid(daemon->pid, NULL, WNOHANG) == 0, "start xschedd");
        usleep(2000);
    }
}

void private_daemon_stop(struct private_daemon *daemon, int signal)
{
    int status;
    kill(daemon->pid, signal);
    require(waitpid(daemon->pid, &status, 0) > 0, "wait for xschedd");
    require(signal == SIGKILL || status == 0, "stop xschedd cleanly");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void private_daemon_remove(struct private_daemon *daemon)
{
    require(nftw(daemon->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0, "remove its folder");
}
