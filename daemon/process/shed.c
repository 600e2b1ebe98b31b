#include "daemon/process/shed.h"

#include <linux/ioprio.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/util.h"

enum { STACK_SIZE = 8 << 20 };

static const struct {
    int resource;
    rlim_t needed;
    const char *name;
} limits[] = {
    {RLIMIT_AS, RLIM_INFINITY, "address space (ulimit -v)"},
    {RLIMIT_DATA, RLIM_INFINITY, "data (ulimit -d)"},
    {RLIMIT_CPU, RLIM_INFINITY, "CPU time (ulimit -t)"},
    {RLIMIT_FSIZE, RLIM_INFINITY, "file size (ulimit -f)"},
    {RLIMIT_NOFILE, 1024, "open files (ulimit -n)"},
    {RLIMIT_STACK, STACK_SIZE / 8, "the stack (ulimit -s)"},
    {RLIMIT_NPROC, 0, "processes (ulimit -u)"}, /* every thread is started before any job */
};

/* Only a privileged process can raise the hard limit. */
static bool raise_limit(int resource, rlim_t needed)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    rlim_t wanted = limit.rlim_max > needed ? limit.rlim_max : needed;
    return setrlimit(resource, &(struct rlimit){wanted, wanted}) == 0;
}

static void restore_priorities(void)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all); /* the kernel keeps it within the cpuset */
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, 0, 0);
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, 0);
}

/* The C library took the size from the caller's limit before main() began. */
static void restore_thread_stacks(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

bool shed_restrictions(struct error *error)
{
    restore_priorities();
    restore_thread_stacks();
    if (sched_getscheduler(0) == SCHED_IDLE)
        return error_set(error, ERROR_LIMIT, "it would keep this client's idle priority (chrt -i)");
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (!raise_limit(limits[i].resource, limits[i].needed))
            return error_set(error, ERROR_LIMIT,
                             "it would keep this client's hard limit on %s; `xschedd --detach` "
                             "starts one that does",
                             limits[i].name);
    return true;
}
