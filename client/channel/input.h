/* A snapshot's bytes, from a file or stdin, to be read a second time if need be. */
#ifndef XSCHED_CLIENT_CHANNEL_INPUT_H
#define XSCHED_CLIENT_CHANNEL_INPUT_H

#include <sys/stat.h>

#include "client/channel/channel.h"
#include "common/snapshot/reader.h"

enum input_seen { INPUT_SEEN_IN_PART, INPUT_HASHED, INPUT_FED };

struct input {
    int fd;
    bool regular;
    bool read_again; /* set it before input_feed() if another may follow */

    /* Of a regular file. */
    struct stat opened;
    off_t start;       /* stdin may have been read from already */
    uint64_t size;     /* from there on; 0 for a pipe */
    bool opened_fresh; /* it had only just been written */
    enum input_seen seen;
    struct hash hash; /* of what was seen, unless in part */

    /* Of a pipe: a nameless file in TMPDIR with what it has given so far, or why there is none. */
    int copy, copy_errno;
    uint64_t copied;
};

/* "-" is stdin. Errors do not name the file. Close it after a failure too. */
bool input_open(struct input *input, const char *path, struct error *error);
void input_close(struct input *input);

bool input_hash(struct input *input, struct hash *hash, struct error *error); /* if regular */

/* Feeds all of it, from its start. */
bool input_feed(struct input *input, struct channel *channel, struct error *error);

/*
 * Fails if the file no longer holds what was hashed or fed, or is still being written. Otherwise it
 * leaves the error alone.
 */
bool input_check_unchanged(const struct input *input, struct error *error);

/* All of the above for one who parses it here: snapshot_read_file(), and then the check. */
bool input_read_snapshot(const char *path, const struct snapshot_options *options,
                         uint32_t *tile_count, struct error *error);

#endif
