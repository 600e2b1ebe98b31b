/* Where the socket, the cache and the config file are when nobody has said. */
#ifndef XSCHED_PROTO_PATHS_H
#define XSCHED_PROTO_PATHS_H

#include <limits.h>
#include <sys/un.h>

#include "common/base/error.h"

/* The variable's value, or NULL if it is unset or empty. */
const char *paths_from_environment(const char *name);

/* The socket that the user named: `given`, which may be NULL, or $XSCHED_SOCKET, or NULL. */
const char *paths_named_socket(const char *given);

const char *paths_temporary_folder(void);

/* Each is false if the environment names no folder to put it in. */
bool paths_default_config(char path[PATH_MAX]);
bool paths_default_cache(char path[PATH_MAX]);
bool paths_default_socket(char path[PATH_MAX], const char *cache_dir);

/* The socket of the daemon that serves the whole machine. */
const char *paths_system_socket(void);

/* Refuses a path that the kernel would cut short. */
bool paths_socket_address(const char *path, struct sockaddr_un *address, struct error *error);

#endif
