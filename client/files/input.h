/* A snapshot's bytes, from a file or stdin, to be read a second time if need be. */
#ifndef XSCHED_CLIENT_FILES_INPUT_H
#define XSCHED_CLIENT_FILES_INPUT_H

#include <stdio.h>
#include <sys/types.h>

#include "client/channel/channel.h"

struct input {
    int fd;
    bool regular;
    off_t start;   /* of a regular file; stdin may have been read from already */
    uint64_t size; /* of a regular file, from there on; otherwise 0 */
    FILE *spool;   /* what a pipe has given so far, if it is to be read again */
};

/* "-" is stdin. A regular file can always be read again. Errors do not name the file. */
bool input_open(struct input *input, const char *path, bool read_again, struct error *error);
void input_close(struct input *input);

bool input_hash(const struct input *input, struct hash *hash, struct error *error); /* if regular */

/* Feeds all of it, from its start. */
bool input_feed(struct input *input, struct channel *channel, struct error *error);

#endif
