#include "daemon/process/premises.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "daemon/base/log.h"
#include "proto/paths.h"

/* Makes the folders above a file. A failure shows when the file is opened. */
static void make_parents(const char *file, mode_t mode)
{
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s", file);
    mode_t mask = umask(0);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, mode);
        *slash = '/';
    }
    umask(mask);
}

static bool contest(struct premises *premises, const char *place, pid_t holder, struct error *error)
{
    premises->contested = true;
    return error_set(error, ERROR_SYSTEM, "%s is in use by another daemon, process %ld", place,
                     (long)holder);
}

/* A POSIX lock ends with its process, and can name it. The file stays, or two could be locked. */
static int take_lock(struct premises *premises, const char *place, const char *suffix,
                     mode_t folder_mode, struct error *error)
{
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s%s", place, suffix);
    make_parents(path, folder_mode);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    struct flock lock = {.l_type = F_WRLCK};
    if (fd >= 0 && fcntl(fd, F_SETLK, &lock) == 0)
        return fd;
    if (fd >= 0 && (errno == EAGAIN || errno == EACCES) && fcntl(fd, F_GETLK, &lock) == 0)
        contest(premises, place, lock.l_pid, error);
    else
        error_set(error, ERROR_SYSTEM, "%s: %m", path);
    if (fd >= 0)
        close(fd);
    return -1;
}

/* The lock does not cover a socket that systemd or another program listens on. */
static bool remove_stale(struct premises *premises, const struct sockaddr_un *address,
                         struct error *error)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0)
        return true;
    if (!S_ISSOCK(file.st_mode))
        return error_set(error, ERROR_INPUT, "%s exists, and is not a socket", address->sun_path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool stale = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
                 errno == ECONNREFUSED;
    struct ucred holder = {0};
    getsockopt(probe, SOL_SOCKET, SO_PEERCRED, &holder, &(socklen_t){sizeof holder});
    close(probe);
    if (!stale)
        return contest(premises, address->sun_path, holder.pid, error);
    return unlink(address->sun_path) == 0 ||
           error_set(error, ERROR_SYSTEM, "%s: %m", address->sun_path);
}

static bool open_to_group(const char *path, const char *name)
{
    const struct group *group = getgrnam(name);
    return group && chown(path, (uid_t)-1, group->gr_gid) == 0 && chmod(path, 0660) == 0;
}

static bool listen_at(struct premises *premises, const struct sockaddr_un *address,
                      const char *group, struct error *error)
{
    premises->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    mode_t mask = umask(0177);
    bool bound = bind(premises->listener, (const struct sockaddr *)address, sizeof *address) == 0;
    umask(mask);
    if (bound && *group && !open_to_group(address->sun_path, group))
        error_set(error, ERROR_SYSTEM, "cannot give %s to the group %s: %m", address->sun_path,
                  group);
    else if (!bound || listen(premises->listener, SOMAXCONN) != 0)
        error_set(error, ERROR_SYSTEM, "cannot listen on %s: %m", address->sun_path);
    else
        return true;
    if (bound)
        unlink(address->sun_path);
    return false;
}

static bool inherit_socket(struct premises *premises, int count, struct error *error)
{
    premises->listener = SD_LISTEN_FDS_START;
    return (count == 1 && sd_is_socket_unix(premises->listener, SOCK_STREAM, 1, NULL, 0) > 0) ||
           error_set(error, ERROR_INPUT, "socket activation must pass one Unix stream listener");
}

static bool lock_cache(struct premises *premises, const char *folder, struct error *error)
{
    premises->cache_lock = take_lock(premises, folder, "/lock", 0700, error);
    if (premises->cache_lock < 0 && !premises->contested)
        log_line("%s; working without a cache", error->message);
    return !premises->contested;
}

bool premises_acquire(struct premises *premises, const struct settings *settings,
                      struct error *error)
{
    *premises = (struct premises){.listener = -1, .socket_lock = -1, .cache_lock = -1};
    int inherited = sd_listen_fds(true);
    if (inherited > 0)
        return inherit_socket(premises, inherited, error) &&
               lock_cache(premises, settings->cache_dir, error);
    struct sockaddr_un address;
    if (!paths_socket_address(settings->socket, &address, error))
        return false;
    premises->socket_lock = take_lock(premises, settings->socket, ".lock",
                                      *settings->socket_group ? 0711 : 0700, error);
    return premises->socket_lock >= 0 && lock_cache(premises, settings->cache_dir, error) &&
           remove_stale(premises, &address, error) &&
           listen_at(premises, &address, settings->socket_group, error);
}

void premises_leave_socket(struct premises *premises, const struct settings *settings)
{
    if (premises->socket_lock < 0)
        return;
    unlink(settings->socket);
    close(premises->socket_lock);
    premises->socket_lock = -1;
}

void premises_leave_cache(struct premises *premises)
{
    if (premises->cache_lock >= 0)
        close(premises->cache_lock);
    premises->cache_lock = -1;
}
