#include <ctype.h>
#include <stdio.h>

#include "client/status/status.h"

int status_print_name(const char *name)
{
    int width = 0;
    for (const unsigned char *c = (const unsigned char *)name; c && *c; c++) {
        putchar(iscntrl(*c) ? '?' : *c);
        width += (*c & 0xc0) != 0x80;
    }
    return width;
}

struct size_text {
    char text[32];
};

static struct size_text size_of(const json_t *object, const char *key)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)status_count(object, key);
    int unit = 0;
    for (; size >= 1024 && unit < 4; unit++)
        size /= 1024;
    struct size_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit > 0, size, units[unit]);
    return result;
}

static void print_job(const json_t *job)
{
    printf("  job %-6lld %lld of %lld%s phases done, %s read, %.1f s, user %lld%s  ",
           status_count(job, "job"), status_count(job, "phasesDone"),
           status_count(job, "phasesRead"),
           json_is_true(json_object_get(job, "allRead")) ? "" : "+", size_of(job, "bytesRead").text,
           (double)status_count(job, "elapsedMs") / 1000, status_count(job, "user"),
           json_is_true(json_object_get(job, "replying")) ? ", replying" : "");
    status_print_name(status_text(job, "name"));
    putchar('\n');
}

static void print_work(const json_t *status)
{
    printf("daemon       version %s, scheduler version %lld, process %lld, up %lld s\n",
           status_text(status, "version"), status_count(status, "schedulerVersion"),
           status_count(status, "pid"), status_count(status, "uptimeSeconds"));
    printf("workers      %lld, %lld busy\n", status_count(status, "workers"),
           status_count(status, "busyWorkers"));
    printf("queue        %lld\n", status_count(status, "queue"));
    printf("memory       %s of %s; jobs waiting for it: %lld\n",
           size_of(status, "memoryBytes").text, size_of(status, "memoryBudget").text,
           status_count(status, "pausedJobs"));
    printf("jobs         %lld running; %lld passed, %lld failed, %lld cancelled\n",
           status_count(status, "jobs"), status_count(status, "jobsPassed"),
           status_count(status, "jobsFailed"), status_count(status, "jobsCancelled"));
    const json_t *running = json_object_get(status, "running");
    for (size_t i = 0; i < json_array_size(running); i++)
        print_job(json_array_get(running, i));
}

static void print_cache(const json_t *status)
{
    const json_t *rate = json_object_get(status, "hitRate");
    printf("hits         %lld, %lld of them from a plan\n", status_count(status, "hits"),
           status_count(status, "planHits"));
    printf("misses       %lld: %lld new, %lld other options, %lld other scheduler version\n",
           status_count(status, "misses"), status_count(status, "missedNew"),
           status_count(status, "missedOptions"), status_count(status, "missedVersion"));
    if (json_is_number(rate))
        printf("hit rate     %.1f%%\n", 100 * json_number_value(rate));
    printf("time saved   %.3f s\n", (double)status_count(status, "savedMicroseconds") / 1e6);
    printf("cache        ");
    status_print_name(status_text(status, "cacheDir"));
    puts(json_is_true(json_object_get(status, "cacheOpen")) ? "" : " (NOT IN USE: see the log)");
    if (*status_text(status, "cacheTrouble")) {
        printf("             ");
        status_print_name(status_text(status, "cacheTrouble"));
        putchar('\n');
    }
    printf("entries      %lld\n", status_count(status, "entries"));
    printf("bytes        %s, in a file of %s; at most %s\n", size_of(status, "bytes").text,
           size_of(status, "fileBytes").text, size_of(status, "cacheSize").text);
    printf("evictions    %lld\n", status_count(status, "evictions"));
    if (status_count(status, "damaged") || status_count(status, "notStored"))
        printf("faults       %lld damaged, %lld not stored\n", status_count(status, "damaged"),
               status_count(status, "notStored"));
}

static void print_remote(const json_t *status, const json_t *remote)
{
    printf("remote       ");
    status_print_name(status_text(remote, "url"));
    printf("%s is %s%s", json_is_true(json_object_get(remote, "readOnly")) ? " (read-only)" : "",
           status_text(remote, "state"), *status_text(remote, "cause") ? ": " : "");
    status_print_name(status_text(remote, "cause"));
    if (*status_text(remote, "cure"))
        printf("\n             to mend it: %s", status_text(remote, "cure"));
    printf("\n             %lld hits, %lld misses, %lld rejected, %lld waits, %lld uploads, %lld "
           "dropped\n",
           status_count(status, "remoteHits"), status_count(status, "remoteMisses"),
           status_count(status, "remoteRejected"), status_count(status, "remoteWaits"),
           status_count(status, "remoteUploads"), status_count(status, "remoteDropped"));
}

void status_print_text(const json_t *status)
{
    const json_t *remote = json_object_get(status, "remote");
    print_work(status);
    print_cache(status);
    if (json_is_object(remote))
        print_remote(status, remote);
}
