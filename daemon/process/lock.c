#include "daemon/process/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/base/log.h"

/* A rival can ask for a lock's length, so that is how a holder shows that it yields. */
enum { YIELDING_LENGTH = 1, WHOLE_FILE = 0 };

bool make_folders(const char *folder, mode_t mode, struct error *error)
{
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%s/", folder);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, mode) == 0)
            chmod(path, mode); /* the umask is other threads' too */
        else if (errno != EEXIST)
            return error_set(error, ERROR_SYSTEM, "cannot make %s: %m", folder);
        *slash = '/';
    }
    return true;
}

enum claim_result claim_contested(const char *place, pid_t holder, struct error *error)
{
    if (holder > 0)
        error_set(error, ERROR_SYSTEM, "%s is in use by another daemon, process %ld", place,
                  (long)holder);
    else
        error_set(error, ERROR_SYSTEM, "%s is in use by a daemon in another container or machine",
                  place);
    return CLAIM_CONTESTED;
}

static bool evict(int fd, const struct flock *wanted, const struct flock *held)
{
    if (held->l_len != YIELDING_LENGTH || held->l_pid <= 0 || kill(held->l_pid, SIGTERM) != 0)
        return false;
    log_line("taking over from process %ld, which a client started", (long)held->l_pid);
    return fcntl(fd, F_SETLKW, wanted) == 0;
}

static enum claim_result lock_file(int fd, const char *place, enum lock_rank rank,
                                   struct error *error)
{
    struct flock wanted = {.l_type = F_WRLCK,
                           .l_len = rank == LOCK_YIELDING ? YIELDING_LENGTH : WHOLE_FILE};
    struct flock held = wanted;
    if (fcntl(fd, F_SETLK, &wanted) == 0)
        return CLAIM_TAKEN;
    if ((errno != EAGAIN && errno != EACCES) || fcntl(fd, F_GETLK, &held) != 0)
        return CLAIM_IMPOSSIBLE;
    if (rank == LOCK_EVICTING && evict(fd, &wanted, &held))
        return CLAIM_TAKEN;
    return claim_contested(place, held.l_pid, error);
}

enum claim_result lock_take(int *fd, const char *place, const char *suffix, enum lock_rank rank,
                            struct error *error)
{
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s%s", place, suffix);
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    enum claim_result result = *fd < 0 ? CLAIM_IMPOSSIBLE : lock_file(*fd, place, rank, error);
    if (result == CLAIM_IMPOSSIBLE)
        error_set(error, ERROR_SYSTEM, "%s: %m", path);
    if (result != CLAIM_TAKEN)
        lock_release(fd);
    return result;
}

void lock_release(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
