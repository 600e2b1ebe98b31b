/* Streams that wait for a slow reader. On a non-blocking descriptor, stdio would drop the data. */
#ifndef XSCHED_CLIENT_FILES_WAITING_STREAM_H
#define XSCHED_CLIENT_FILES_WAITING_STREAM_H

#include <stdio.h>

/* For writing. Closing it leaves the descriptor open. NULL with errno. */
FILE *waiting_stream_open(int fd);

/* Puts such streams in place of stdout and stderr. Call it before either is used. */
void waiting_stream_replace_standard(void);

#endif
