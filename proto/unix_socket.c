#include "proto/unix_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    LONGEST_PATH = sizeof((struct sockaddr_un){0}).sun_path - 1,
    LONGEST_NAME = LONGEST_PATH - (sizeof "/proc/self/fd/2147483647/" - 1),
};

static bool fits(const char *path)
{
    size_t length = strlen(path);
    if (length <= LONGEST_PATH)
        return length > 0;
    return length < PATH_MAX && strlen(basename(path)) <= LONGEST_NAME;
}

bool unix_socket_check(const char *path, struct error *error)
{
    return fits(path) ||
           error_set(error, ERROR_INPUT,
                     "a socket's path must have 1 to %d bytes, or its last part at most %d: %s",
                     LONGEST_PATH, LONGEST_NAME, path);
}

static bool use_address(int fd, const struct sockaddr_un *address, bool binding)
{
    const struct sockaddr *general = (const struct sockaddr *)address;
    if (binding)
        return bind(fd, general, sizeof *address) == 0;
    return TEMP_FAILURE_RETRY(connect(fd, general, sizeof *address)) == 0;
}

/* A long path is reached through a descriptor of its folder. */
static bool use_path(int fd, const char *path, bool binding)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!fits(path)) {
        errno = ENAMETOOLONG;
        return false;
    }
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s", path) <= LONGEST_PATH)
        return use_address(fd, &address, binding);
    const char *name = basename(path);
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%.*s", (int)(name - path), path);
    int folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, name);
    bool used = use_address(fd, &address, binding);
    close(folder);
    return used;
}

bool unix_socket_connect(int fd, const char *path)
{
    return use_path(fd, path, false);
}

bool unix_socket_bind(int fd, const char *path)
{
    return use_path(fd, path, true);
}

struct ucred unix_socket_peer(int fd)
{
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}
