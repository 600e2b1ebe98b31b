#include "daemon/process/claims.h"

#include <assert.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "proto/paths.h"

static enum claim_result lock_cache(const struct claims *claims, int *fd, struct error *error)
{
    if (!make_folders(claims->cache_dir, 0700, error))
        return CLAIM_IMPOSSIBLE;
    return lock_take(fd, claims->cache_dir, "/lock", claims->rank, error);
}

bool claims_hold_cache(const struct claims *claims)
{
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s/lock", claims->cache_dir);
    struct stat held, named;
    return fstat(claims->cache_lock, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

enum claim_result claims_retake_cache(struct claims *claims, struct error *error)
{
    int fd;
    enum claim_result result = lock_cache(claims, &fd, error);
    if (result == CLAIM_TAKEN) {
        fd = atomic_exchange(&claims->cache_lock, fd);
        lock_release(&fd);
    }
    return result;
}

static struct daemon_socket *next_listener(struct claims *claims, const char *path,
                                           const char *group)
{
    assert(claims->listener_count < MAX_LISTENERS);
    struct daemon_socket *listener = &claims->listeners[claims->listener_count];
    *listener = (struct daemon_socket){.group = group, .fd = -1, .lock = -1};
    snprintf(listener->path, sizeof listener->path, "%s", path);
    return listener;
}

static const char *parent_of(const char *path, char room[PATH_MAX])
{
    snprintf(room, PATH_MAX, "%s", path);
    return dirname(room);
}

static bool make_parent(const char *path, const char *group, struct error *error)
{
    char room[PATH_MAX];
    return make_folders(parent_of(path, room), *group ? 0711 : 0700, error);
}

static enum claim_result add_listener(struct claims *claims, const char *path, const char *group,
                                      struct error *error)
{
    enum claim_result result = listener_bind(next_listener(claims, path, group), error);
    claims->listener_count += result == CLAIM_TAKEN;
    return result;
}

static enum claim_result take_inherited(struct claims *claims, int count, struct error *error)
{
    if (count != 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, NULL, 0) <= 0) {
        error_set(error, ERROR_INPUT, "socket activation must pass one Unix stream listener");
        return CLAIM_IMPOSSIBLE;
    }
    struct daemon_socket *listener = next_listener(claims, "an inherited socket", "");
    listener->inherited = true;
    listener->fd = SD_LISTEN_FDS_START;
    claims->listener_count++;
    return CLAIM_TAKEN;
}

static enum claim_result take_named(struct claims *claims, const struct settings *settings,
                                    struct error *error)
{
    if (!make_parent(settings->socket, settings->socket_group, error))
        return CLAIM_IMPOSSIBLE;
    enum claim_result result =
        add_listener(claims, settings->socket, settings->socket_group, error);
    claims->listeners[0].required = true;
    return result;
}

static enum claim_result take_in_cache(struct claims *claims, const char *group,
                                       struct error *error)
{
    char path[PATH_MAX];
    if (claims->cache_lock >= 0 && paths_cache_socket(path, claims->cache_dir))
        return add_listener(claims, path, group, error);
    *error = claims->cache_error;
    return CLAIM_IMPOSSIBLE;
}

/* Anyone may have made a folder of this name in /tmp. */
static bool is_ours_alone(const char *folder)
{
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static enum claim_result take_spare(struct claims *claims, const char *group, struct error *error)
{
    char path[PATH_MAX], room[PATH_MAX];
    struct error unused; /* why the cache's own socket cannot be had says more */
    if (!paths_spare_socket(path, claims->cache_dir) || !make_parent(path, group, &unused) ||
        !is_ours_alone(parent_of(path, room)))
        return CLAIM_IMPOSSIBLE;
    return add_listener(claims, path, group, error);
}

/* After `su`, the variable names another user's folder, in which root could do harm. */
static void take_runtime(struct claims *claims, const char *group)
{
    char path[PATH_MAX];
    struct stat status;
    struct error unused;
    const char *runtime = paths_from_environment("XDG_RUNTIME_DIR");
    if (!runtime || !paths_runtime_socket(path))
        return;
    if (stat(runtime, &status) == 0 && status.st_uid != geteuid())
        return;
    if (make_parent(path, group, &unused))
        add_listener(claims, path, group, &unused);
}

static enum claim_result take_usual(struct claims *claims, const char *group, struct error *error)
{
    enum claim_result result = take_in_cache(claims, group, error);
    if (result == CLAIM_IMPOSSIBLE)
        result = take_spare(claims, group, error);
    if (result == CLAIM_CONTESTED)
        return result;
    take_runtime(claims, group);
    return claims->listener_count ? CLAIM_TAKEN : CLAIM_IMPOSSIBLE;
}

static enum claim_result take_cache(struct claims *claims, struct error *error)
{
    if (claims_retake_cache(claims, &claims->cache_error) != CLAIM_CONTESTED)
        return CLAIM_TAKEN;
    *error = claims->cache_error;
    return CLAIM_CONTESTED;
}

static enum claim_result take_all(struct claims *claims, const struct settings *settings,
                                  int inherited, struct error *error)
{
    enum claim_result result = CLAIM_TAKEN;
    if (inherited > 0)
        result = take_inherited(claims, inherited, error);
    else if (*settings->socket)
        result = take_named(claims, settings, error);
    if (result == CLAIM_TAKEN)
        result = take_cache(claims, error);
    if (result != CLAIM_TAKEN)
        return result;
    if (claims->listener_count == 0)
        return take_usual(claims, settings->socket_group, error);
    take_in_cache(claims, "", error); /* for the owner's clients that do not know the first */
    return CLAIM_TAKEN;
}

enum claim_result claims_take(struct claims *claims, const struct settings *settings,
                              bool on_demand, struct error *error)
{
    *claims =
        (struct claims){.cache_dir = settings->cache_dir, .rank = LOCK_FIRM, .cache_lock = -1};
    int inherited = sd_listen_fds(true);
    if (inherited > 0)
        claims->rank = LOCK_EVICTING;
    else if (on_demand)
        claims->rank = LOCK_YIELDING;
    enum claim_result result = take_all(claims, settings, inherited, error);
    if (result != CLAIM_TAKEN)
        claims_leave_sockets(claims);
    if (claims->rank == LOCK_EVICTING)
        claims->rank = LOCK_FIRM; /* the loop must not wait for a lock */
    return result;
}

void claims_leave_sockets(struct claims *claims)
{
    for (size_t i = 0; i < claims->listener_count; i++)
        listener_release(&claims->listeners[i]);
}

void claims_leave_cache(struct claims *claims)
{
    int fd = atomic_exchange(&claims->cache_lock, -1);
    lock_release(&fd);
}
