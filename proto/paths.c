#include "proto/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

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
    const char *named = paths_from_environment("TMPDIR");
    return named ? named : "/tmp";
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

bool paths_default_socket(char path[PATH_MAX], const char *cache_dir)
{
    return below(path, "XDG_RUNTIME_DIR", "xsched/socket") ||
           (*cache_dir && snprintf(path, PATH_MAX, "%s/socket", cache_dir) < PATH_MAX);
}

const char *paths_system_socket(void)
{
    const char *named = paths_from_environment("XSCHED_SYSTEM_SOCKET");
    return named ? named : "/run/xsched/socket";
}

bool paths_socket_address(const char *path, struct sockaddr_un *address, struct error *error)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof address->sun_path)
        return error_set(error, ERROR_INPUT,
                         "a socket's path must have 1 to %zu bytes, not %zu: %s",
                         sizeof address->sun_path - 1, length, path);
    memcpy(address->sun_path, path, length);
    return true;
}
