#include "client/cli/checks.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "client/channel/discovery.h"
#include "client/channel/launch.h"
#include "common/base/clock.h"

enum { CHECK_SECONDS = 30 };

static const char cache_cure[] = "make that a folder of yours on a local disk with room, or name "
                                 "another in XSCHED_CACHE_DIR; then run `xschedctl stop`";

/* `cure` is NULL if all is well. */
__attribute__((format(printf, 3, 4))) static struct finding
conclude(const char *subject, const char *cure, const char *format, ...)
{
    struct finding finding = {.subject = subject, .good = !cure};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.text, sizeof finding.text, format, arguments);
    va_end(arguments);
    snprintf(finding.cure, sizeof finding.cure, "%s", cure ? cure : "");
    return finding;
}

struct finding check_config(const struct invocation *call)
{
    struct launch launch = {START_BESIDE_PROGRAM, "--check-config", call->socket,
                            clock_ns() + CHECK_SECONDS * NS_PER_SECOND, -1};
    struct error said;
    if (launch_daemon(&launch, &said) != LAUNCH_DONE)
        return conclude("config", "correct that; `xschedd --print-config` shows every setting",
                        "%s", said.message);
    struct user_places places;
    discover_places(&places);
    if (access(places.config, F_OK) != 0)
        return conclude("config", NULL, "no file, so the defaults hold");
    return conclude("config", NULL, "%s is valid", places.config);
}

struct finding check_socket(const struct invocation *call)
{
    struct connection_options options = {
        .socket = call->socket, .start = START_BESIDE_PROGRAM, .patience = PATIENCE_ONCE_GREETED};
    struct error error;
    struct connection *connection = connection_open(&options, &error);
    if (!connection && paths_named_socket(call->socket))
        return conclude("socket", "run `xschedctl start` on that socket, or name none", "%s",
                        error.message);
    if (!connection)
        return conclude("socket",
                        "remove that cause, or name another cache in XSCHED_CACHE_DIR; until "
                        "then, jobs run locally",
                        "%s", error.message);
    const struct daemon_facts *daemon = connection_daemon(connection);
    struct finding finding =
        *daemon->mismatch.message
            ? conclude("socket", "run `xschedctl stop`, or have the daemon's owner restart it",
                       "%s", daemon->mismatch.message)
            : conclude("socket", NULL, "process %ld answers on %s", daemon->pid,
                       connection_socket(connection));
    connection_close(connection);
    return finding;
}

static struct finding check_folder(const char *folder)
{
    struct statfs disk;
    if (statfs(folder, &disk) != 0)
        return conclude("cache", NULL, "%s", folder);
    if (disk.f_type == NFS_SUPER_MAGIC)
        return conclude("cache", cache_cure, "%s is on NFS, where LMDB is not safe", folder);
    return conclude("cache", NULL, "%s, with %.1f GiB free on its disk", folder,
                    (double)disk.f_bavail * (double)disk.f_bsize / (1 << 30));
}

static struct finding check_unused_folder(void)
{
    struct user_places places;
    char inside[PATH_MAX + 2];
    discover_places(&places);
    snprintf(inside, sizeof inside, "%s/.", places.cache_dir);
    if (!*places.cache_dir)
        return conclude("cache", "set HOME or XSCHED_CACHE_DIR", "no folder is named for it");
    if (access(inside, W_OK) != 0 && errno != ENOENT)
        return conclude("cache", cache_cure, "%s: %m", places.cache_dir);
    return check_folder(places.cache_dir);
}

struct finding check_cache(const struct invocation *call)
{
    struct connection_options options = {.socket = call->socket, .patience = PATIENCE_ONCE_GREETED};
    struct error error;
    struct connection *connection = connection_open(&options, &error);
    const struct daemon_facts *daemon = connection ? connection_daemon(connection) : NULL;
    struct finding finding;
    if (!daemon || !*daemon->cache_dir)
        finding = check_unused_folder();
    else if (*daemon->cache_trouble.message)
        finding = conclude("cache", cache_cure, "%s", daemon->cache_trouble.message);
    else
        finding = check_folder(daemon->cache_dir);
    connection_close(connection);
    return finding;
}
