/* The daemon's sockets, cache folder and config file can all change under it. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/base/log.h"
#include "daemon/server/peer.h"

enum { WATCH_MS = 250 }; /* a client that finds the cache held, and no socket, waits for this */

static void on_connection(uv_stream_t *stream, int status);

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void close_pipe(struct server *server, size_t index)
{
    listener_release(&server->claims.listeners[index]);
    if (server->pipes[index])
        uv_close((uv_handle_t *)server->pipes[index], free_handle);
    server->pipes[index] = NULL;
}

static bool open_pipe(struct server *server, size_t index, struct error *error)
{
    const struct daemon_socket *listener = &server->claims.listeners[index];
    uv_pipe_t *pipe = server->pipes[index] = malloc(sizeof *pipe);
    if (!pipe)
        return error_no_memory(error);
    uv_pipe_init(&server->loop, pipe, false);
    pipe->data = server;
    int code = uv_pipe_open(pipe, listener->fd);
    if (!code)
        code = uv_listen((uv_stream_t *)pipe, SOMAXCONN, on_connection);
    return !code || error_set(error, ERROR_SYSTEM, "cannot listen on %s: %s", listener->path,
                              uv_strerror(code));
}

/* Once given up, a socket is tried only while its place is empty: a probe wakes its new owner. */
static bool mend_socket(struct server *server, size_t index, struct error *error)
{
    struct daemon_socket *listener = &server->claims.listeners[index];
    if (listener_in_place(listener))
        return true;
    if (listener->fd < 0 && access(listener->path, F_OK) == 0)
        return false;
    close_pipe(server, index);
    if (listener_bind(listener, error) != CLAIM_TAKEN || !open_pipe(server, index, error))
        return false;
    log_line("%s was deleted or replaced; listening there again", listener->path);
    return true;
}

static bool lies_in(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

/* It makes no folder, and nothing in a cache that is not ours: either may be being deleted. */
static void mend_sockets(struct server *server, bool cache_lost)
{
    bool reachable = false;
    for (size_t i = 0; i < server->claims.listener_count; i++) {
        const struct daemon_socket *listener = &server->claims.listeners[i];
        struct error error = {ERROR_SYSTEM, "its socket was deleted with the cache"};
        bool listening = cache_lost && lies_in(listener->path, server->claims.cache_dir)
                             ? listener_in_place(listener)
                             : mend_socket(server, i, &error);
        if (!listening && listener->required) {
            server_stop(server, error.message);
            return;
        }
        reachable |= listening;
    }
    if (!reachable)
        server_stop(server, "its sockets were deleted or taken");
}

/* A daemon that a client can start again just leaves, which mends everything. */
static void watch_claims(struct server *server)
{
    bool cache_lost = server->claims.cache_lock >= 0 && !claims_hold_cache(&server->claims);
    if (cache_lost && server_is_on_demand(server))
        server_stop(server, "the cache folder was deleted or replaced");
    if (!server->stopping)
        mend_sockets(server, cache_lost);
}

static void on_watch(uv_timer_t *timer)
{
    watch_claims(timer->data);
}

static void mend_cache(struct server *server)
{
    struct error error;
    bool had_cache = server->claims.cache_lock >= 0;
    /* One that began without a cache needs a restart to use it, which only a client can give. */
    if (had_cache == server_is_on_demand(server) || claims_hold_cache(&server->claims))
        return;
    enum claim_result result = claims_retake_cache(&server->claims, &error);
    if (result == CLAIM_CONTESTED)
        server_stop(server, error.message);
    else if (result == CLAIM_TAKEN && had_cache)
        log_line("%s was deleted or replaced; using the new one", server->claims.cache_dir);
    else if (result == CLAIM_TAKEN)
        server_stop(server, "the cache folder can be written now");
}

void watch_reload_settings(struct server *server)
{
    struct settings fresh;
    struct error *trouble = &server->config_error;
    bool valid = settings_load(&fresh, server->command_line, trouble);
    server->settings.config = fresh.config;
    if (!valid) {
        log_line("%s; keeping the old settings", trouble->message);
        return;
    }
    trouble->kind = ERROR_NONE;
    server->needs_restart = settings_update(&server->settings, &fresh);
    server_apply_settings(server);
    log_line("reloaded the settings");
}

/* A client that is not accepted sees a daemon that hung up, and starts another. */
static void on_connection(uv_stream_t *stream, int status)
{
    struct server *server = stream->data;
    if (status < 0) {
        log_line("cannot accept a client: %s", uv_strerror(status));
        return;
    }
    mend_cache(server);
    watch_claims(server);
    if (uv_is_closing((uv_handle_t *)stream))
        return;
    if (settings_config_changed(&server->settings, server->command_line))
        watch_reload_settings(server);
    server_accept(server, stream);
}

bool watch_begin(struct server *server, struct error *error)
{
    uv_timer_init(&server->loop, &server->watch);
    server->watch.data = server;
    uv_timer_start(&server->watch, on_watch, WATCH_MS, WATCH_MS);
    for (size_t i = 0; i < server->claims.listener_count; i++)
        if (!open_pipe(server, i, error))
            return false;
    return true;
}

void watch_end(struct server *server)
{
    uv_timer_stop(&server->watch);
    for (size_t i = 0; i < server->claims.listener_count; i++)
        close_pipe(server, i);
}
