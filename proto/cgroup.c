#include "proto/cgroup.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/job/pool.h"

/* The limit that one cgroup's folder sets, or INFINITY. */
typedef double limit_reader(const char *folder);

/* The file's first or second word. "max", -1 and a missing file all mean no limit. */
static double read_word(const char *folder, const char *name, int index)
{
    char path[PATH_MAX + 32], words[2][32] = {"", ""};
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    int count = fscanf(file, "%31s %31s", words[0], words[1]);
    fclose(file);
    long long number = index < count ? strtoll(words[index], NULL, 10) : 0;
    return number > 0 ? (double)number : INFINITY;
}

static double share(double quota, double period)
{
    return isinf(period) ? INFINITY : quota / period;
}

static double read_cores(const char *folder)
{
    return fmin(
        share(read_word(folder, "cpu.max", 0), read_word(folder, "cpu.max", 1)),
        share(read_word(folder, "cpu.cfs_quota_us", 0), read_word(folder, "cpu.cfs_period_us", 0)));
}

static double read_memory(const char *folder)
{
    double version_2 =
        fmin(read_word(folder, "memory.max", 0), read_word(folder, "memory.high", 0));
    return fmin(version_2, read_word(folder, "memory.limit_in_bytes", 0));
}

/* A container may see its own cgroup at the top, under a name that is the host's. */
static double tightest_above(const char *hierarchy, const char *group, limit_reader *read_limit)
{
    char folder[PATH_MAX];
    size_t top = (size_t)snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s", hierarchy);
    snprintf(folder + top, sizeof folder - top, "%s/", group);
    double limit = INFINITY;
    for (char *slash; (slash = strrchr(folder + top, '/'));) {
        *slash = '\0';
        limit = fmin(limit, read_limit(folder));
    }
    return limit;
}

static bool is_listed(const char *name, char *list)
{
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, name) == 0)
            return true;
    return false;
}

/* Each line is NUMBER:CONTROLLERS:GROUP, and that of version 2 lists no controller. */
static double tightest(const char *controller, limit_reader *read_limit)
{
    double limit = INFINITY;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return limit;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *group = line;
        line[strcspn(line, "\n")] = '\0';
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (group && !*controllers)
            limit = fmin(limit, tightest_above("", group, read_limit));
        else if (group && is_listed(controller, controllers))
            limit = fmin(limit, tightest_above(controller, group, read_limit));
    }
    fclose(file);
    return limit;
}

uint32_t cgroup_cores(void)
{
    cpu_set_t allowed;
    double cores = fmin(MAX_WORKERS, ceil(tightest("cpu", read_cores)));
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = fmin(cores, CPU_COUNT(&allowed));
    return (uint32_t)cores;
}

uint64_t cgroup_memory(void)
{
    double bytes = tightest("memory", read_memory);
    return bytes < 0x1p62 ? (uint64_t)bytes : UINT64_MAX; /* version 1 writes 2^63 for none */
}
