#include <grp.h>
#include <stddef.h>

#include "daemon/remote/address.h"
#include "daemon/settings/settings.h"
#include "proto/unix_socket.h"

static bool check_group(const char *name, struct error *error)
{
    return getgrnam(name) || error_set(error, ERROR_INPUT, "there is no group '%s'", name);
}

#define AT(member) offsetof(struct settings, member)

const struct setting setting_table[MAX_SETTINGS] = {
    {"socket", SETTING_PATH, AT(socket), "",
     "Where to listen. Unset: $XDG_RUNTIME_DIR/xsched/socket. It listens in the cache folder too",
     .needs_restart = true, .check = unix_socket_check},
    {"socket-group", SETTING_TEXT, AT(socket_group), "",
     "A group whose members may use the socket. Unset: only its owner may", .needs_restart = true,
     .check = check_group},
    {"cache-dir", SETTING_PATH, AT(cache_dir), "",
     "The cache folder, on a local disk. Unset: $XDG_CACHE_HOME/xsched, or ~/.cache/xsched",
     .needs_restart = true},
    {"cache-size", SETTING_SIZE, AT(cache_size), "10G", "The most that the cache takes on disk",
     .least = "1M", .most = "16T"},
    {"workers", SETTING_COUNT, AT(workers), "0",
     "Threads that schedule; 0 for one for each core that the cgroup allows", .least = "0",
     .most = "1024", .needs_restart = true},
    {"memory-budget", SETTING_SIZE, AT(memory_budget), "2G",
     "Past this, jobs' clients wait. Unset, it is at most a quarter of the cgroup's limit",
     .least = "1K", .most = "16T"},
    {"idle-exit", SETTING_TIME, AT(idle_exit_ms), "0",
     "Exit after this long without a client; 0 for never. Unset, it is 10m with --detach",
     .least = "0", .most = "365d"},
    {"stop-timeout", SETTING_TIME, AT(stop_timeout_ms), "20s",
     "How long running jobs may take to finish when the daemon is told to stop", .least = "0",
     .most = "1d"},
    {"client-timeout", SETTING_TIME, AT(client_timeout_ms), "5m",
     "Hang up on a client that has kept the daemon waiting this long", .least = "100ms",
     .most = "365d"},
    {"max-connections", SETTING_COUNT, AT(max_connections), "4096", "Clients at once", .least = "1",
     .most = "1000000"},
    {"max-frame-size", SETTING_SIZE, AT(max_frame_size), "1M", "The largest frame from a client",
     .least = "256K", .most = "1G"},
    {"max-snapshot-bytes", SETTING_SIZE, AT(limits.bytes), "16G",
     "The largest snapshot, after decompression", .least = "1", .most = "16T"},
    {"max-transfers", SETTING_COUNT, AT(limits.transfers), "64000000", "Transfers in one job",
     .least = "1", .most = "4000000000"},
    {"max-destinations", SETTING_COUNT, AT(limits.destinations), "256000000",
     "Destinations in one job", .least = "1", .most = "4000000000"},
    {"max-phases", SETTING_COUNT, AT(limits.phases), "1000000", "Phases in one job", .least = "1",
     .most = "4000000000"},
    {"max-iterations", SETTING_COUNT, AT(limits.iterations), "4096",
     "Source addresses of one transfer", .least = "1", .most = "65535"},
    {"max-nesting", SETTING_COUNT, AT(limits.nesting), "64", "Depth of a snapshot's JSON",
     .least = "8", .most = "256"},
    {"max-label-keys", SETTING_COUNT, AT(labels.keys), "32",
     "Label keys to keep figures for; the least recently used makes way", .least = "1",
     .most = "256"},
    {"max-label-values", SETTING_COUNT, AT(labels.values), "256",
     "Values to keep for each key; the least recently used is added to \"(other)\"", .least = "1",
     .most = "4096"},
#include "daemon/remote/settings.def"
};
