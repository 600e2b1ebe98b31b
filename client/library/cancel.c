/*
 * Cancelling a job. Its waits watch an eventfd, which it holds only while it works, so that a
 * program may keep more results than it may have descriptors.
 */
#include "client/library/internal.h"

#include <errno.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

bool cancel_arm(struct cancel *cancel, struct error *error)
{
    cancel->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (cancel->fd < 0)
        return error_set(error, ERROR_SYSTEM, "eventfd: %m");
    /* In this order, a canceller either is seen here or finds the descriptor. */
    cancel->armed = true;
    if (!cancel->asked)
        return true;
    cancel_disarm(cancel);
    return error_cancelled(error);
}

void cancel_disarm(struct cancel *cancel)
{
    cancel->armed = false;
    while (cancel->callers > 0) /* a lock would not do, since they may be signal handlers */
        sched_yield();
    close(cancel->fd);
}

void xsched_job_cancel(xsched_job *job)
{
    if (!job)
        return;
    struct cancel *cancel = &job->cancel;
    int interrupted_errno = errno;
    cancel->callers++;
    cancel->asked = true;
    if (cancel->armed)
        eventfd_write(cancel->fd, 1);
    cancel->callers--;
    errno = interrupted_errno;
}
