#include "client/channel/writers.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <time.h>

enum { LONGEST_PAUSE_MS = 100 }; /* a writer that pauses for longer is taken to have finished */

bool written_just_now(const struct stat *status)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age_ms = 1e3 * difftime(now.tv_sec, status->st_mtim.tv_sec) +
                    1e-6 * (double)(now.tv_nsec - status->st_mtim.tv_nsec);
    return fabs(age_ms) < LONGEST_PAUSE_MS;
}

bool written_since(int fd, const struct stat *then)
{
    struct stat now;
    return fstat(fd, &now) == 0 && (now.st_size != then->st_size ||
                                    memcmp(&now.st_mtim, &then->st_mtim, sizeof now.st_mtim) != 0);
}

/* The kernel grants a read lease only on a file that nobody has open for writing. */
static bool may_have_writer(int fd)
{
    fcntl(fd, F_SETSIG, SIGURG); /* one who opens it meanwhile would kill us with SIGIO */
    if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
        return true;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

struct stat await_writer(int fd)
{
    struct stat status = {0};
    if (fstat(fd, &status) == 0 && written_just_now(&status) && may_have_writer(fd))
        poll(NULL, 0, LONGEST_PAUSE_MS);
    return status;
}
