/* xschedd: starts its parts in order, serves, and takes them down in reverse. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <unistd.h>

#include "daemon/base/log.h"
#include "daemon/farm/farm.h"
#include "daemon/process/detach.h"
#include "daemon/requests/handlers.h"
#include "daemon/server/server.h"
#include "proto/cgroup.h"
#include "proto/paths.h"
#include "proto/restrictions.h"

enum { OTHER_READERS = 128 }; /* of the store, beside the workers: libuv's threads */

static void prepare_process(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) /* or a log line could land in the database */
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            exit(EXIT_FAILURE);
    umask(0077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    /* Left alone, each thread keeps the most that it ever needed, which the budget cannot see. */
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

/* They stay pending until the loop runs, so one that comes early is not lost or fatal. */
static void hold_signals(void)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGHUP);
    sigprocmask(SIG_BLOCK, &held, NULL);
}

static bool holds_cache(void *claims)
{
    return claims_hold_cache(claims);
}

static struct store *open_store(struct server *server, unsigned readers, struct error *error)
{
    const struct settings *settings = &server->settings;
    struct counters *counters = &server->statistics.counters;
    if (server->claims.cache_lock < 0) {
        log_line("%s; working without a cache of its own", server->claims.cache_error.message);
        return store_open_read_only(settings->cache_dir, readers, counters, error);
    }
    struct store *store =
        store_open(settings->cache_dir, settings->cache_size, readers, counters, error);
    if (store)
        store_set_guard(store, holds_cache, &server->claims);
    return store;
}

static bool start_parts(struct server *server, struct error *error)
{
    const struct settings *settings = &server->settings;
    struct cache *cache = &server->cache;
    statistics_load(&server->statistics, settings->cache_dir);
    cache->counters = &server->statistics.counters;
    uint32_t workers = settings->workers ? (uint32_t)settings->workers : cgroup_cores();
    cache->store = open_store(server, workers + OTHER_READERS, error);
    if (!cache->store || !(cache->writer = writer_start(cache->store, error)))
        return false;
    if (*settings->remote.url &&
        !(cache->farm = farm_start(&settings->remote, cache->counters, error)))
        return false;
    server->engine = engine_create(workers, error);
    if (!server->engine)
        return false;
    engine_set_memory_budget(server->engine, settings->memory_budget);
    return pool_start_reserves(engine_pool(server->engine), error) && server_open(server, error);
}

static void stop_parts(struct server *server, bool served)
{
    claims_leave_sockets(&server->claims);
    engine_free(server->engine);
    farm_stop(server->cache.farm);
    writer_stop(server->cache.writer);
    store_close(server->cache.store);
    if (served && claims_hold_cache(&server->claims))
        statistics_save(statistics_copy(&server->statistics), server->settings.cache_dir);
    json_decref(server->statistics.labels);
    claims_leave_cache(&server->claims);
}

static int fail(const struct error *error, int status)
{
    log_line("%s", error->message);
    return status;
}

static int serve(struct server *server, struct detachment *detachment /* or NULL */)
{
    struct error error;
    if (detachment)
        detach_open_log(detachment, server->settings.cache_dir);
    if (!start_parts(server, &error)) {
        stop_parts(server, false);
        if (detachment)
            detach_fail(detachment);
        return fail(&error, EXIT_FAILURE);
    }
    log_line("version %s, process %ld, on %s, with %u workers and the cache in %s", XSCHED_VERSION,
             (long)getpid(), server->claims.listeners[0].path,
             engine_load(server->engine).pool.workers, server->settings.cache_dir);
    if (detachment)
        detach_finish(detachment);
    server_run(server);
    stop_parts(server, true);
    server_close(server);
    return EXIT_SUCCESS;
}

static int run(struct server *server, const struct command_line *line)
{
    struct error error;
    struct detachment detachment;
    if (!settings_load(&server->settings, line, &error))
        return fail(&error, EXIT_FAILURE);
    if (line->check_config)
        return puts("The settings are valid.") < 0;
    if (line->on_demand)
        restrictions_shed();
    if (line->detach && !detach_begin(&detachment, &error))
        return fail(&error, EXIT_FAILURE);
    hold_signals();
    /* Only `xschedctl start` starts a daemon on a named socket, so no client would replace it. */
    bool yields = line->on_demand && !paths_named_socket(NULL);
    enum claim_result claim = claims_take(&server->claims, &server->settings, yields, &error);
    if (claim == CLAIM_CONTESTED && line->detach)
        return fail(&error, EX_TEMPFAIL);
    if (claim != CLAIM_TAKEN)
        return fail(&error, EXIT_FAILURE);
    return serve(server, line->detach ? &detachment : NULL);
}

int main(int argc, char **argv)
{
    static const struct handler *const handlers[] = {
        &submit_handler, &get_handler,    &status_handler, &flush_handler,
        &stop_handler,   &export_handler, &import_handler, NULL,
    };
    static struct command_line line;
    static struct server server = {.command_line = &line, .handlers = handlers};
    prepare_process();
    command_line_parse(&line, argc, argv);
    int status = run(&server, &line);
    command_line_free(&line);
    return status;
}
