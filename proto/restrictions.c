#include "proto/restrictions.h"

#include <linux/ioprio.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/util.h"

enum { STACK_SIZE = 8 << 20, HARD_LIMIT_COLUMN = 47 };

static const struct {
    int resource;
    rlim_t needed;
    const char *name;
} limits[] = {
    {RLIMIT_AS, RLIM_INFINITY, "limit on address space (ulimit -v)"},
    {RLIMIT_DATA, RLIM_INFINITY, "limit on data (ulimit -d)"},
    {RLIMIT_CPU, RLIM_INFINITY, "limit on CPU time (ulimit -t)"},
    {RLIMIT_FSIZE, RLIM_INFINITY, "limit on file size (ulimit -f)"},
    {RLIMIT_NOFILE, 1024, "limit on open files (ulimit -n)"},
    {RLIMIT_STACK, STACK_SIZE / 8, "limit on the stack (ulimit -s)"},
    {RLIMIT_NPROC, 0, "limit on processes (ulimit -u)"}, /* all threads start before any job */
};

/* 0 if unknown. prlimit() would refuse for another user's process. */
static rlim_t hard_limit_of(pid_t process, int resource)
{
    char path[32], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/limits", process);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    bool found = true;
    for (int row = -1; found && row <= resource; row++) /* a heading, then one for each resource */
        found = fgets(line, sizeof line, file);
    fclose(file);
    if (!found || strlen(line) <= HARD_LIMIT_COLUMN)
        return 0;
    const char *value = line + HARD_LIMIT_COLUMN;
    return *value == 'u' ? RLIM_INFINITY : strtoull(value, NULL, 10);
}

static const char *priority_beyond(pid_t other)
{
    int policy = sched_getscheduler(other), level = getpriority(PRIO_PROCESS, 0);
    if (policy < 0)
        return NULL;
    if (sched_getscheduler(0) == SCHED_IDLE && policy != SCHED_IDLE)
        return "idle priority (chrt -i)";
    return level > 0 && level > getpriority(PRIO_PROCESS, (id_t)other) ? "nice level" : NULL;
}

const char *restriction_beyond(pid_t other)
{
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit own;
        if (getrlimit(limits[i].resource, &own) == 0 && own.rlim_max < limits[i].needed &&
            own.rlim_max < hard_limit_of(other, limits[i].resource))
            return limits[i].name;
    }
    return priority_beyond(other);
}

/* Only a privileged process can raise the hard limit. */
static void raise_limit(int resource, rlim_t needed)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    if (limit.rlim_max >= needed || setrlimit(resource, &(struct rlimit){needed, needed}) != 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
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

void restrictions_shed(void)
{
    restore_priorities();
    restore_thread_stacks();
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        raise_limit(limits[i].resource, limits[i].needed);
}
