#include <stdio.h>
#include <string.h>

#include "client/status/status.h"
#include "common/base/util.h"

struct metric {
    const char *key, *name, *help;
};

static const struct metric counters[] = {
    {"misses", "misses_total", "Phases that needed a search"},
#define COUNTER(name, key, metric, help) {key, metric "_total", help},
#include "proto/counters.def"
#undef COUNTER
};

static const struct metric gauges[] = {
    {"jobs", "jobs", "Jobs running"},
    {"queue", "queue", "Tasks waiting for a worker"},
    {"workers", "workers", "Worker threads"},
    {"busyWorkers", "busy_workers", "Workers at work"},
    {"connections", "connections", "Clients connected"},
    {"memoryBytes", "memory_bytes", "Memory that jobs hold"},
    {"pausedJobs", "paused_jobs", "Jobs waiting for memory"},
    {"entries", "entries", "Row tables in the cache"},
    {"bytes", "cache_bytes", "What the cache's entries take"},
    {"fileBytes", "cache_file_bytes", "Size of the cache's file"},
    {"cacheSize", "cache_limit_bytes", "The setting cache-size"},
    {"schedulerVersion", "scheduler_version", "Version of the scheduler"},
    {"uptimeSeconds", "uptime_seconds", "Time since the daemon started"},
};

static void print_metric(const char *type, const char *name, const char *help, double value)
{
    printf("# HELP xsched_%s %s.\n# TYPE xsched_%s %s\nxsched_%s %.16g\n", name, help, name, type,
           name, value);
}

/* Prometheus counts time in seconds. */
static void print_table(const json_t *status, const char *type, const struct metric *metrics,
                        size_t count)
{
    for (const struct metric *metric = metrics; metric < metrics + count; metric++)
        print_metric(type, metric->name, metric->help,
                     (double)status_count(status, metric->key) /
                         (strstr(metric->key, "Microseconds") ? 1e6 : 1));
}

void status_print_prometheus(const json_t *status)
{
    print_table(status, "counter", counters, COUNT_OF(counters));
    print_table(status, "gauge", gauges, COUNT_OF(gauges));
    print_metric("gauge", "cache_open", "Whether the cache is in use",
                 json_is_true(json_object_get(status, "cacheOpen")));
    const char *state =
        json_string_value(json_object_get(json_object_get(status, "remote"), "state"));
    if (state)
        print_metric("gauge", "remote_up", "Whether the remote is in full use",
                     strcmp(state, "up") == 0);
}
