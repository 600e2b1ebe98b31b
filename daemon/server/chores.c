#include <malloc.h>

#include "daemon/process/detach.h"
#include "daemon/server/server.h"

enum { ROUND_MS = 1000 }; /* so kill -9 loses at most this much counting */

static void do_chores(uv_work_t *work)
{
    struct server *server = work->data;
    struct chores *chores = &server->chores;
    if (chores->statistics)
        statistics_save(chores->statistics, server->settings.cache_dir);
    if (chores->resize)
        store_resize(server->cache.store, chores->cache_size);
    if (server->command_line->detach)
        detach_rotate_log(server->settings.cache_dir);
    if (chores->trim)
        malloc_trim(0); /* an idle daemon should not sit on its largest job's memory */
}

static void end_chores(uv_work_t *work, int status)
{
    (void)status;
    struct server *server = work->data;
    server->chores.running = false;
}

bool chores_advance(struct server *server)
{
    struct chores *chores = &server->chores;
    uint64_t now = uv_now(&server->loop);
    if (chores->wanted && !chores->running && now >= chores->last_ms + ROUND_MS) {
        *chores = (struct chores){
            .work.data = server,
            .running = true,
            .last_ms = now,
            .statistics =
                server->premises.cache_lock >= 0 ? statistics_copy(&server->statistics) : NULL,
            .cache_size = server->settings.cache_size,
            .resize = chores->cache_size != server->settings.cache_size,
            .trim = server->peer_count == 0,
        };
        uv_queue_work(&server->loop, &chores->work, do_chores, end_chores);
    }
    return chores->wanted || chores->running;
}
