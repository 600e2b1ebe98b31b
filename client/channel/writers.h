/* What can be told of other programs that write a regular file which we have open. */
#ifndef XSCHED_CLIENT_CHANNEL_WRITERS_H
#define XSCHED_CLIENT_CHANNEL_WRITERS_H

#include <stdbool.h>
#include <sys/stat.h>

/* Whether the last write was so recent that its writer may not have finished. */
bool written_just_now(const struct stat *status);

bool written_since(int fd, const struct stat *then);

/* If one may be between two writes, gives it time for the next. Returns the status before that. */
struct stat await_writer(int fd);

#endif
