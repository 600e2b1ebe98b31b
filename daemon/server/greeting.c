#include "daemon/server/greeting.h"

#include <string.h>
#include <unistd.h>

#include "proto/message.h"
#include "proto/restrictions.h"

static bool others_at_work(const struct peer *asker)
{
    const struct peer *peer;
    TAILQ_FOREACH(peer, &asker->server->peers, link)
    if (peer->handler && !peer->awaits_stop)
        return true;
    return false;
}

/* Whether a daemon that this client started now would differ, and how. */
static bool find_staleness(const struct peer *peer, const json_t *hello, struct error *how)
{
    const struct server *server = peer->server;
    char variable[MAX_VARIABLE];
    json_t *environment = json_object_get(hello, "environment");
    const char *restriction = server_is_on_demand(server) ? restriction_beyond(peer->pid) : NULL;
    if (server->needs_restart)
        error_set(how, ERROR_INPUT, "has yet to take the config's new %s", server->needs_restart);
    else if (peer_user(peer) == 0 &&
             environment_differs(&server->settings, server->command_line, environment, variable))
        error_set(how, ERROR_INPUT, "was started with another %s", variable);
    else if (restriction)
        error_set(how, ERROR_INPUT, "has the %s of the build that started it", restriction);
    else
        return false;
    return true;
}

static bool find_cache_trouble(const struct server *server, struct error *trouble)
{
    if (server->claims.cache_lock >= 0)
        return store_trouble(server->cache.store, trouble->message, sizeof trouble->message);
    error_set(trouble, ERROR_SYSTEM, "%s; results are not being kept",
              server->claims.cache_error.message);
    return true;
}

json_t *greeting_answer(const struct peer *peer, const json_t *hello)
{
    const struct server *server = peer->server;
    bool on_demand = server_is_on_demand(server);
    json_t *answer =
        json_pack("{ss ss si si so sb sb}", "type", "hello", "version", XSCHED_VERSION,
                  "schedulerVersion", SCHEDULER_VERSION, "pid", (int)getpid(), "cacheDir",
                  message_text(server->settings.cache_dir), "onDemand", on_demand, "replaceable",
                  on_demand && peer_user(peer) == 0 && !others_at_work(peer));
    struct error line;
    if (server->config_error.kind != ERROR_NONE) /* so another would not start */
        answer = object_with(answer, "configError", message_text(server->config_error.message));
    else if (find_staleness(peer, hello, &line))
        answer = object_with(answer, "stale", message_text(line.message));
    if (find_cache_trouble(server, &line))
        answer = object_with(answer, "cacheTrouble", message_text(line.message));
    return answer;
}
