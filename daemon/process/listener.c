#include "daemon/process/listener.h"

#include <errno.h>
#include <grp.h>
#include <unistd.h>

#include "proto/unix_socket.h"

static enum claim_result impossible(const char *path, struct error *error)
{
    error_set(error, ERROR_SYSTEM, "cannot listen on %s: %m", path);
    return CLAIM_IMPOSSIBLE;
}

/* Asks the socket itself, since systemd and other programs do not take our lock. */
static enum claim_result check_vacant(const char *path, struct error *error)
{
    struct stat file;
    if (lstat(path, &file) != 0)
        return CLAIM_TAKEN;
    if (!S_ISSOCK(file.st_mode)) {
        error_set(error, ERROR_INPUT, "%s exists, and is not a socket", path);
        return CLAIM_IMPOSSIBLE;
    }
    enum claim_result result = CLAIM_TAKEN;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (unix_socket_connect(probe, path) || errno == EAGAIN)
        result = claim_contested(path, unix_socket_peer(probe).pid, error);
    else if (errno != ECONNREFUSED && errno != ENOENT)
        result = impossible(path, error);
    if (probe >= 0)
        close(probe);
    return result;
}

static bool set_access(const struct daemon_socket *listener, struct error *error)
{
    if (!*listener->group)
        return chmod(listener->path, 0600) == 0 ||
               error_set(error, ERROR_SYSTEM, "%s: %m", listener->path);
    const struct group *group = getgrnam(listener->group);
    if (group && chown(listener->path, (uid_t)-1, group->gr_gid) == 0 &&
        chmod(listener->path, 0660) == 0)
        return true;
    return error_set(error, ERROR_SYSTEM, "cannot give %s to the group %s: %m", listener->path,
                     listener->group);
}

static enum claim_result listen_on(int fd, struct daemon_socket *listener, struct error *error)
{
    if (unlink(listener->path) != 0 && errno != ENOENT)
        return impossible(listener->path, error);
    if (!unix_socket_bind(fd, listener->path) || lstat(listener->path, &listener->file) != 0)
        return impossible(listener->path, error);
    listener->fd = fd;
    if (!set_access(listener, error))
        return CLAIM_IMPOSSIBLE;
    return listen(fd, SOMAXCONN) == 0 ? CLAIM_TAKEN : impossible(listener->path, error);
}

enum claim_result listener_bind(struct daemon_socket *listener, struct error *error)
{
    /* The first look comes before the lock, which this process may hold under another name. */
    enum claim_result result = check_vacant(listener->path, error);
    if (result == CLAIM_TAKEN)
        result = lock_take(&listener->lock, listener->path, ".lock", LOCK_FIRM, error);
    if (result == CLAIM_TAKEN)
        result = check_vacant(listener->path, error);
    int fd = -1;
    if (result == CLAIM_TAKEN) {
        fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        result = fd < 0 ? impossible(listener->path, error) : listen_on(fd, listener, error);
    }
    if (result != CLAIM_TAKEN)
        listener_release(listener);
    if (result != CLAIM_TAKEN && fd >= 0)
        close(fd);
    return result;
}

bool listener_in_place(const struct daemon_socket *listener)
{
    struct stat file;
    if (listener->fd < 0)
        return false;
    return listener->inherited ||
           (lstat(listener->path, &file) == 0 && file.st_dev == listener->file.st_dev &&
            file.st_ino == listener->file.st_ino);
}

void listener_release(struct daemon_socket *listener)
{
    if (!listener->inherited && listener_in_place(listener))
        unlink(listener->path);
    lock_release(&listener->lock);
    listener->fd = -1;
}
