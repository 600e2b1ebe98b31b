/* Unix sockets at paths of any length. An address holds 107 bytes, and HOME alone may be longer. */
#ifndef XSCHED_PROTO_UNIX_SOCKET_H
#define XSCHED_PROTO_UNIX_SOCKET_H

#include <sys/socket.h>

#include "common/base/error.h"

/* Refuses a path that the kernel would cut short, even if it were taken from its folder. */
bool unix_socket_check(const char *path, struct error *error);

/* As connect() and bind(): false with errno. */
bool unix_socket_connect(int fd, const char *path);
bool unix_socket_bind(int fd, const char *path);

/* Who listens at the other end. If that is unknown, the pid is 0 and the uid -1. */
struct ucred unix_socket_peer(int fd);

#endif
