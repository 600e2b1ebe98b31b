/* Where the sockets, the cache and the config file are when nobody has said. */
#ifndef XSCHED_PROTO_PATHS_H
#define XSCHED_PROTO_PATHS_H

#include <limits.h>
#include <sys/types.h>

#include "common/base/error.h"

/* The variable's value, or NULL if it is unset or empty. */
const char *paths_from_environment(const char *name);

/* The socket that the user named: `given`, which may be NULL, or $XSCHED_SOCKET, or NULL. */
const char *paths_named_socket(const char *given);

const char *paths_temporary_folder(void);

/* The effective user as the kernel has it, whatever fakeroot says. */
uid_t paths_user(void);

/* Makes a relative path absolute. It stays as it is if either is "", or if there is no room. */
void paths_anchor(char path[PATH_MAX], const char *folder);

/* Each is false if the environment names no folder to put it in. */
bool paths_default_config(char path[PATH_MAX]);
bool paths_default_cache(char path[PATH_MAX]);

/*
 * A daemon listens in its cache folder, where every client of that cache can find it, or failing
 * that at the spare socket, which is in a folder of the user's in TMPDIR. It also listens in
 * XDG_RUNTIME_DIR, as the user's systemd unit does, unless another daemon is there.
 */
bool paths_cache_socket(char path[PATH_MAX], const char *cache_dir);
bool paths_spare_socket(char path[PATH_MAX], const char *cache_dir);
bool paths_runtime_socket(char path[PATH_MAX]);

/* The socket of the daemon that serves the whole machine. */
const char *paths_system_socket(void);

#endif
