#include <malloc.h>

#include "daemon/process/detach.h"
#include "daemon/server/server.h"

enum { ROUND_MS = 1000 }; /* so kill -9 loses at most this much counting */

static void do_upkeep(uv_work_t *work)
{
    struct server *server = work->data;
    struct upkeep *upkeep = &server->upkeep;
    if (upkeep->statistics)
        statistics_save(upkeep->statistics, server->settings.cache_dir);
    if (upkeep->resize)
        store_resize(server->cache.store, upkeep->cache_size);
    if (server->command_line->detach)
        detach_rotate_log(server->settings.cache_dir);
    if (upkeep->trim)
        malloc_trim(0); /* an idle daemon should not sit on its largest job's memory */
}

static void end_upkeep(uv_work_t *work, int status)
{
    (void)status;
    struct server *server = work->data;
    server->upkeep.running = false;
}

bool upkeep_advance(struct server *server)
{
    struct upkeep *upkeep = &server->upkeep;
    uint64_t now = uv_now(&server->loop);
    if (upkeep->wanted && !upkeep->running && now >= upkeep->last_ms + ROUND_MS) {
        *upkeep = (struct upkeep){
            .work.data = server,
            .running = true,
            .last_ms = now,
            .statistics =
                claims_hold_cache(&server->claims) ? statistics_copy(&server->statistics) : NULL,
            .cache_size = server->settings.cache_size,
            .resize = upkeep->cache_size != server->settings.cache_size,
            .trim = server->peer_count == 0,
        };
        uv_queue_work(&server->loop, &upkeep->work, do_upkeep, end_upkeep);
    }
    return upkeep->wanted || upkeep->running;
}
