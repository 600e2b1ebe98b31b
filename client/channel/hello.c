#include "client/channel/hello.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/schedule/schedule.h"
#include "proto/fields.h"
#include "proto/paths.h"

static bool concerns_remote(const char *variable)
{
    return strncmp(variable, "XSCHED_REMOTE", strlen("XSCHED_REMOTE")) == 0 ||
           strncmp(variable, "AWS_", strlen("AWS_")) == 0;
}

json_t *hello_create(bool own_daemon)
{
    json_t *variables = json_object();
    for (char **variable = environ; own_daemon && variable && *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals || !equals[1] || !concerns_remote(*variable))
            continue;
        char name[128];
        snprintf(name, sizeof name, "%.*s", (int)(equals - *variable), *variable);
        json_object_set_new(variables, name, json_string(equals + 1));
    }
    return object_with(message_create("hello"), "environment", variables);
}

static const char *text_of(const json_t *answer, const char *key)
{
    const char *text = json_string_value(json_object_get(answer, key));
    return text ? text : "";
}

bool hello_has_other_cache(const json_t *answer, const char *cache_dir)
{
    const char *its = text_of(answer, "cacheDir");
    struct stat theirs, ours;
    if (!*its || strcmp(its, cache_dir) == 0)
        return false;
    return stat(its, &theirs) != 0 || stat(cache_dir, &ours) != 0 || theirs.st_dev != ours.st_dev ||
           theirs.st_ino != ours.st_ino;
}

static int scheduler_of(const json_t *answer)
{
    return (int)json_integer_value(json_object_get(answer, "schedulerVersion"));
}

bool hello_is_older(const json_t *answer)
{
    int order = strverscmp(text_of(answer, "version"), XSCHED_VERSION);
    return order < 0 || (order == 0 && scheduler_of(answer) < SCHEDULER_VERSION);
}

bool hello_wants_replacing(const json_t *answer)
{
    return json_is_true(json_object_get(answer, "replaceable")) &&
           (hello_is_older(answer) || *text_of(answer, "stale"));
}

static void find_mismatch(const json_t *answer, bool own_daemon, struct error *line)
{
    if (hello_is_older(answer))
        error_set(line, ERROR_SYSTEM,
                  "the daemon, version %s (scheduler %d), is older than this client; restart it",
                  text_of(answer, "version"), scheduler_of(answer));
    else if (*text_of(answer, "configError"))
        error_set(line, ERROR_INPUT, "%s; the daemon keeps its old settings",
                  text_of(answer, "configError"));
    else if (*text_of(answer, "stale"))
        error_set(line, ERROR_SYSTEM, "the daemon %s; restart it", text_of(answer, "stale"));
    else if (!own_daemon && paths_from_environment("XSCHED_REMOTE"))
        error_set(line, ERROR_SYSTEM, "XSCHED_REMOTE has no effect on another user's daemon");
}

void hello_read(const json_t *answer, bool own_daemon, struct daemon_facts *facts)
{
    *facts = (struct daemon_facts){.pid = (long)json_integer_value(json_object_get(answer, "pid"))};
    snprintf(facts->cache_dir, sizeof facts->cache_dir, "%s", text_of(answer, "cacheDir"));
    error_set(&facts->cache_trouble, ERROR_SYSTEM, "%s", text_of(answer, "cacheTrouble"));
    find_mismatch(answer, own_daemon, &facts->mismatch);
}
