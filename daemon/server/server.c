#include "daemon/server/server.h"

#include <pthread.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include "daemon/base/log.h"
#include "daemon/farm/farm.h"
#include "daemon/server/peer.h"

enum {
    TICK_MS = 200,        /* runs only while there are clients or upkeep */
    OWN_DESCRIPTORS = 32, /* kept from clients, so that the last of them is refused by name */
};

static void on_tick(uv_timer_t *timer);

static void start_ticking(struct server *server)
{
    if (!uv_is_active((uv_handle_t *)&server->tick))
        uv_timer_start(&server->tick, on_tick, TICK_MS, TICK_MS);
}

static void on_idle(uv_timer_t *timer)
{
    server_stop(timer->data, "idle");
}

static void watch_idleness(struct server *server)
{
    if (server->peer_count == 0 && server->settings.idle_exit_ms && !server->stopping)
        uv_timer_start(&server->idle, on_idle, server->settings.idle_exit_ms, 0);
    else
        uv_timer_stop(&server->idle);
}

static void send_last_uploads(uv_work_t *work)
{
    struct server *server = work->data;
    if (farm_drain(server->cache.farm, &server->stop_notice))
        *server->stop_notice.message = '\0';
}

static void end_loop(uv_work_t *work, int status)
{
    (void)status;
    uv_stop(work->loop);
}

/* The loop runs on during the last uploads, so that whoever waits for the stop hears from us. */
static void end_if_drained(struct server *server)
{
    struct peer *peer;
    if (!server->stopping || server->upkeep.running || server->ending)
        return;
    TAILQ_FOREACH(peer, &server->peers, link)
    if (!peer->awaits_stop)
        return;
    server->ending = true;
    server->last_work.data = server;
    uv_queue_work(&server->loop, &server->last_work, send_last_uploads, end_loop);
}

void server_peer_left(struct server *server)
{
    server->upkeep.wanted = true;
    watch_idleness(server);
    end_if_drained(server);
}

static void on_tick(uv_timer_t *timer)
{
    struct server *server = timer->data;
    struct peer *peer;
    TAILQ_FOREACH(peer, &server->peers, link)
    peer_tick(peer);
    if (server->stopping)
        end_if_drained(server);
    else if (!upkeep_advance(server) && server->peer_count == 0)
        uv_timer_stop(timer);
}

static void on_wake(uv_async_t *wake)
{
    struct server *server = wake->data;
    struct peer *peer;
    TAILQ_FOREACH(peer, &server->peers, link)
    if (atomic_exchange(&peer->woken, false))
        peer_pump(peer);
}

void server_accept(struct server *server, uv_stream_t *listener)
{
    peer_accept(server, listener);
    watch_idleness(server);
    start_ticking(server);
}

bool server_is_on_demand(const struct server *server)
{
    return server->claims.rank == LOCK_YIELDING;
}

void server_stop(struct server *server, const char *reason)
{
    if (server->stopping)
        return;
    log_line("stopping: %s", reason);
    sd_notify(false, "STOPPING=1");
    server->stopping = true;
    server->deadline_ms = uv_now(&server->loop) + server->settings.stop_timeout_ms;
    watch_end(server);
    uv_timer_start(&server->tick, on_tick, 0, TICK_MS);
}

static void on_stop_signal(uv_signal_t *handle, int number)
{
    struct server *server = handle->data;
    if (server->stopping)
        server->deadline_ms = 0; /* a second signal waits for nothing */
    server_stop(server, number == SIGTERM ? "SIGTERM" : "SIGINT");
}

void server_apply_settings(struct server *server)
{
    engine_set_memory_budget(server->engine, server->settings.memory_budget);
    server->upkeep.wanted = true;
    start_ticking(server);
    watch_idleness(server);
}

static void on_hang_up(uv_signal_t *handle, int number)
{
    (void)number;
    watch_reload_settings(handle->data);
}

static void on_watchdog(uv_timer_t *timer)
{
    (void)timer;
    sd_notify(false, "WATCHDOG=1");
}

static uint64_t raise_descriptor_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    return limit.rlim_cur > OWN_DESCRIPTORS ? limit.rlim_cur - OWN_DESCRIPTORS : 1;
}

static int watch_signal(struct server *server, uv_signal_t *handle, uv_signal_cb action, int number)
{
    handle->data = server;
    int code = uv_signal_init(&server->loop, handle);
    return code ? code : uv_signal_start(handle, action, number);
}

static void do_nothing(uv_work_t *work)
{
    (void)work;
}

static int open_handles(struct server *server)
{
    uv_loop_t *loop = &server->loop;
    server->wake.data = server->tick.data = server->idle.data = server;
    uv_timer_init(loop, &server->tick);
    uv_timer_init(loop, &server->idle);
    uv_timer_init(loop, &server->watchdog);
    int code = uv_async_init(loop, &server->wake, on_wake);
    if (!code)
        code = watch_signal(server, &server->terminate, on_stop_signal, SIGTERM);
    if (!code)
        code = watch_signal(server, &server->interrupt, on_stop_signal, SIGINT);
    if (!code)
        code = watch_signal(server, &server->hang_up, on_hang_up, SIGHUP);
    /* libuv starts its threads for its first work, and aborts if it cannot: let that be now. */
    if (!code)
        code = uv_queue_work(loop, &server->first_work, do_nothing, NULL);
    return code;
}

bool server_open(struct server *server, struct error *error)
{
    TAILQ_INIT(&server->peers);
    server->descriptor_room = raise_descriptor_limit();
    server->upkeep.cache_size = server->settings.cache_size;
    int code = uv_loop_init(&server->loop);
    if (!code)
        code = open_handles(server);
    if (code)
        return error_set(error, ERROR_SYSTEM, "cannot start the loop: %s", uv_strerror(code));
    return watch_begin(server, error);
}

void server_run(struct server *server)
{
    uint64_t watchdog_us;
    if (sd_watchdog_enabled(false, &watchdog_us) > 0)
        uv_timer_start(&server->watchdog, on_watchdog, 0, watchdog_us / 3000 + 1);
    server->started_ms = uv_now(&server->loop);
    watch_idleness(server);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    sd_notify(false, "READY=1");
    uv_run(&server->loop, UV_RUN_DEFAULT);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void server_close(struct server *server)
{
    struct peer *peer;
    TAILQ_FOREACH(peer, &server->peers, link)
    {
        json_t *done = message_create("done");
        if (*server->stop_notice.message)
            done = object_with(done, "notice", message_text(server->stop_notice.message));
        peer_send(peer, done);
        peer_close(peer);
    }
    uv_walk(&server->loop, close_handle, NULL);
    while (uv_run(&server->loop, UV_RUN_DEFAULT))
        continue;
    uv_loop_close(&server->loop);
}
