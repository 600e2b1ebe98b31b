/* xschedd: starts its parts in order, serves, and takes them down in reverse. */
#include <fcntl.h>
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

static const char *cache_folder(const struct server *server)
{
    return server->premises.cache_lock >= 0 ? server->settings.cache_dir : NULL;
}

static bool start_parts(struct server *server, struct error *error)
{
    const struct settings *settings = &server->settings;
    struct cache *cache = &server->cache;
    statistics_load(&server->statistics, cache_folder(server));
    cache->counters = &server->statistics.counters;
    unsigned workers =
        settings->workers ? (unsigned)settings->workers : (unsigned)sysconf(_SC_NPROCESSORS_CONF);
    cache->store = store_open(cache_folder(server), settings->cache_size, workers + OTHER_READERS,
                              cache->counters, error);
    if (!cache->store || !(cache->writer = writer_start(cache->store, error)))
        return false;
    if (*settings->remote.url &&
        !(cache->farm = farm_start(&settings->remote, cache->counters, error)))
        return false;
    server->engine = engine_create((uint32_t)settings->workers, error);
    if (server->engine)
        engine_set_memory_budget(server->engine, settings->memory_budget);
    return server->engine && server_open(server, error);
}

static void stop_parts(struct server *server, bool served)
{
    premises_leave_socket(&server->premises, &server->settings);
    engine_free(server->engine);
    farm_stop(server->cache.farm);
    writer_stop(server->cache.writer);
    store_close(server->cache.store);
    if (served && cache_folder(server))
        statistics_save(statistics_copy(&server->statistics), cache_folder(server));
    json_decref(server->statistics.labels);
    premises_leave_cache(&server->premises);
}

static int fail(const struct error *error, int status)
{
    log_line("%s", error->message);
    return status;
}

static int run(struct server *server, const struct command_line *line)
{
    struct error error;
    if (!settings_load(&server->settings, line, &error))
        return fail(&error, EXIT_FAILURE);
    if (line->check_config)
        return puts("The settings are valid.") < 0;
    int ready = line->detach ? detach_begin(&error) : 0;
    if (ready < 0)
        return fail(&error, EXIT_FAILURE);
    hold_signals();
    if (!premises_acquire(&server->premises, &server->settings, &error))
        return fail(&error,
                    line->detach && server->premises.contested ? EX_TEMPFAIL : EXIT_FAILURE);
    if (!start_parts(server, &error)) {
        stop_parts(server, false);
        return fail(&error, EXIT_FAILURE);
    }
    if (line->detach)
        detach_finish(ready, server->settings.cache_dir);
    log_line("version %s, process %ld, on %s, with %u workers and the cache in %s", XSCHED_VERSION,
             (long)getpid(),
             server->premises.socket_lock >= 0 ? server->settings.socket : "an inherited socket",
             engine_load(server->engine).pool.workers, server->settings.cache_dir);
    server_run(server);
    stop_parts(server, true);
    server_close(server);
    return EXIT_SUCCESS;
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
