#include "proto/paths.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

const char *paths_from_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *paths_named_socket(const char *given)
{
    return given ? given : paths_from_environment("XSCHED_SOCKET");
}

const char *paths_temporary_folder(void)
{
    const char *named = getenv("TMPDIR");
    return named && *named == '/' ? named : "/tmp";
}

uid_t paths_user(void)
{
    return (uid_t)syscall(SYS_geteuid);
}

void paths_anchor(char path[PATH_MAX], const char *folder)
{
    char whole[2 * PATH_MAX];
    if (*folder && *path && *path != '/' &&
        snprintf(whole, sizeof whole, "%s/%s", folder, path) < PATH_MAX)
        memcpy(path, whole, strlen(whole) + 1);
}

/* The XDG specification says to ignore a relative path. */
static bool below(char path[PATH_MAX], const char *variable, const char *rest)
{
    const char *folder = getenv(variable);
    return folder && *folder == '/' && snprintf(path, PATH_MAX, "%s/%s", folder, rest) < PATH_MAX;
}

bool paths_default_config(char path[PATH_MAX])
{
    return below(path, "XDG_CONFIG_HOME", "xsched/xschedd.conf") ||
           below(path, "HOME", ".config/xsched/xschedd.conf");
}

bool paths_default_cache(char path[PATH_MAX])
{
    return below(path, "XDG_CACHE_HOME", "xsched") || below(path, "HOME", ".cache/xsched");
}

bool paths_cache_socket(char path[PATH_MAX], const char *cache_dir)
{
    return *cache_dir && snprintf(path, PATH_MAX, "%s/socket", cache_dir) < PATH_MAX;
}

bool paths_spare_socket(char path[PATH_MAX], const char *cache_dir)
{
    uint64_t name = XXH3_64bits(cache_dir, strlen(cache_dir));
    return *cache_dir && snprintf(path, PATH_MAX, "%s/xsched-%u/%016" PRIx64,
                                  paths_temporary_folder(), paths_user(), name) < PATH_MAX;
}

bool paths_runtime_socket(char path[PATH_MAX])
{
    return below(path, "XDG_RUNTIME_DIR", "xsched/socket");
}

const char *paths_system_socket(void)
{
    const char *named = paths_from_environment("XSCHED_SYSTEM_SOCKET");
    return named ? named : "/run/xsched/socket";
}
