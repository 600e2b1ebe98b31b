#include "client/channel/discovery.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "proto/config_file.h"

static bool note_place(void *context, const char *key, const char *value, struct error *error)
{
    (void)error;
    struct user_places *places = context;
    if (strcmp(key, "socket") == 0 && *value == '/')
        snprintf(places->socket, PATH_MAX, "%s", value);
    else if (strcmp(key, "cache-dir") == 0 && *value == '/')
        snprintf(places->cache_dir, PATH_MAX, "%s", value);
    return true;
}

void discover_places(struct user_places *places)
{
    struct error unused;
    *places->config = *places->socket = *places->cache_dir = '\0';
    paths_default_cache(places->cache_dir);
    if (paths_default_config(places->config))
        config_file_read(places->config, false, note_place, places, &unused);
    const char *cache_dir = paths_from_environment("XSCHED_CACHE_DIR");
    if (!cache_dir)
        return;
    char folder[PATH_MAX];
    snprintf(places->cache_dir, PATH_MAX, "%s", cache_dir);
    if (getcwd(folder, sizeof folder))
        paths_anchor(places->cache_dir, folder);
}
