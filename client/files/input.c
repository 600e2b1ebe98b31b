#include "client/files/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "proto/frame.h"

enum { HASH_BUFFER_SIZE = 128 << 10 }; /* stays in the processor's cache between copy and hash */

static bool fail(struct error *error)
{
    return error_set(error, ERROR_SYSTEM, "%m");
}

bool input_open(struct input *input, const char *path, bool read_again, struct error *error)
{
    struct stat status;
    *input = (struct input){.fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                                         : open(path, O_RDONLY | O_CLOEXEC)};
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return fail(error);
    if (S_ISDIR(status.st_mode))
        return error_set(error, ERROR_SYSTEM, "%s", strerror(EISDIR));
    input->regular = S_ISREG(status.st_mode);
    if (input->regular) {
        input->start = lseek(input->fd, 0, SEEK_CUR);
        input->size = status.st_size > input->start ? (uint64_t)(status.st_size - input->start) : 0;
    } else if (read_again) {
        input->spool = tmpfile();
        if (!input->spool)
            return error_set(error, ERROR_SYSTEM, "cannot keep a copy of the input: %m");
    }
    return true;
}

void input_close(struct input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    if (input->spool)
        fclose(input->spool);
}

bool input_hash(const struct input *input, struct hash *hash, struct error *error)
{
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return error_no_memory(error);
    XXH3_128bits_reset(state);
    char buffer[HASH_BUFFER_SIZE];
    ssize_t size;
    for (off_t at = input->start; (size = pread(input->fd, buffer, sizeof buffer, at)) > 0;
         at += size)
        XXH3_128bits_update(state, buffer, (size_t)size);
    bool done = size == 0 || fail(error);
    XXH128_hash_t digest = XXH3_128bits_digest(state);
    *hash = (struct hash){digest.low64, digest.high64};
    XXH3_freeState(state);
    return done;
}

static bool copy_to(FILE *spool, const void *bytes, size_t size, struct error *error)
{
    return !spool || (fwrite(bytes, 1, size, spool) == size && fflush(spool) == 0) ||
           error_set(error, ERROR_SYSTEM, "cannot keep a copy of the input: %m");
}

/* Reads `fd` to its end. */
static bool feed_rest(int fd, bool may_wait, FILE *spool, struct channel *channel,
                      struct error *error)
{
    for (;;) {
        if (may_wait && !channel_await_input(channel, fd, error))
            return false;
        char *bytes = malloc(FRAME_DATA_SIZE);
        if (!bytes)
            return error_no_memory(error);
        ssize_t size = TEMP_FAILURE_RETRY(read(fd, bytes, FRAME_DATA_SIZE));
        if (size <= 0 || !copy_to(spool, bytes, (size_t)size, error)) {
            bool ended = size == 0 || (size < 0 && fail(error));
            free(bytes);
            return ended;
        }
        /* A pipe may give a few bytes at a time, and a job counts only what it is told of. */
        char *fitted = size < FRAME_DATA_SIZE / 8 ? realloc(bytes, (size_t)size) : NULL;
        if (!channel_feed(channel, fitted ? fitted : bytes, (size_t)size, error))
            return false;
    }
}

static bool feed_from(int fd, off_t start, struct channel *channel, struct error *error)
{
    return lseek(fd, start, SEEK_SET) < 0 ? fail(error)
                                          : feed_rest(fd, false, NULL, channel, error);
}

bool input_feed(struct input *input, struct channel *channel, struct error *error)
{
    if (input->regular)
        return feed_from(input->fd, input->start, channel, error);
    if (input->spool && !feed_from(fileno(input->spool), 0, channel, error))
        return false;
    /* Only a daemon can be lost, so a job in this process is the last to read it. */
    return feed_rest(input->fd, true, channel->connection ? input->spool : NULL, channel, error);
}
