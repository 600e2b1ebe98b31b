#include "client/channel/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/channel/writers.h"
#include "common/base/hash_parts.h"
#include "proto/frame.h"
#include "proto/paths.h"

enum { HASH_BUFFER_SIZE = 128 << 10 }; /* stays in the processor's cache between copy and hash */

static bool fail(struct error *error)
{
    return error_set(error, ERROR_SYSTEM, "%m");
}

bool input_open(struct input *input, const char *path, struct error *error)
{
    *input = (struct input){.copy = -1};
    input->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                       : open(path, O_RDONLY | O_CLOEXEC);
    if (input->fd < 0 || fstat(input->fd, &input->opened) != 0)
        return fail(error);
    if (S_ISDIR(input->opened.st_mode))
        return error_set(error, ERROR_SYSTEM, "%s", strerror(EISDIR));
    input->regular = S_ISREG(input->opened.st_mode);
    if (!input->regular)
        return true;
    input->opened_fresh = written_just_now(&input->opened);
    input->start = lseek(input->fd, 0, SEEK_CUR);
    if (input->opened.st_size > input->start)
        input->size = (uint64_t)(input->opened.st_size - input->start);
    return true;
}

void input_close(struct input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    if (input->copy >= 0)
        close(input->copy);
}

static XXH3_state_t *begin_hash(void)
{
    XXH3_state_t *state = XXH3_createState();
    if (state)
        XXH3_128bits_reset(state);
    return state;
}

static struct hash end_hash(XXH3_state_t *state)
{
    XXH128_hash_t digest = XXH3_128bits_digest(state);
    XXH3_freeState(state);
    return (struct hash){digest.low64, digest.high64};
}

static bool hash_file(const struct input *input, struct hash *hash, struct error *error)
{
    char *buffer = malloc(HASH_BUFFER_SIZE);
    XXH3_state_t *state = buffer ? begin_hash() : NULL;
    if (!state) {
        free(buffer);
        return error_no_memory(error);
    }
    ssize_t size;
    for (off_t at = input->start; (size = pread(input->fd, buffer, HASH_BUFFER_SIZE, at)) > 0;
         at += size)
        XXH3_128bits_update(state, buffer, (size_t)size);
    bool done = size == 0 || fail(error);
    *hash = end_hash(state);
    free(buffer);
    return done;
}

bool input_hash(struct input *input, struct hash *hash, struct error *error)
{
    if (!hash_file(input, hash, error))
        return false;
    input->seen = INPUT_HASHED;
    input->hash = *hash;
    return true;
}

static int open_copy(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/xsched-XXXXXX", paths_temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static bool append_to_copy(struct input *input, const char *bytes, size_t size)
{
    struct rlimit limit;
    input->copied += size;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && input->copied > limit.rlim_cur) {
        errno = EFBIG; /* the write would raise SIGXFSZ */
        return false;
    }
    if (input->copy < 0)
        input->copy = open_copy();
    errno = input->copy < 0 ? errno : ENOSPC; /* which a short write leaves unsaid */
    return input->copy >= 0 && write(input->copy, bytes, size) == (ssize_t)size;
}

/* The copy is seldom read, so a failure to make it counts only then. */
static void keep_copy(struct input *input, const char *bytes, size_t size)
{
    if (!input->read_again || input->copy_errno || append_to_copy(input, bytes, size))
        return;
    input->copy_errno = errno;
    if (input->copy >= 0)
        close(input->copy);
    input->copy = -1;
}

/* Reads `fd`, which is the input's or its copy's, to the end. `hash` may be NULL. */
static bool feed_rest(struct input *input, int fd, XXH3_state_t *hash, struct channel *channel,
                      struct error *error)
{
    bool piped = fd == input->fd && !input->regular;
    for (;;) {
        if (piped && !channel_await_input(channel, fd, error))
            return false;
        char *bytes = malloc(FRAME_DATA_SIZE);
        if (!bytes)
            return error_no_memory(error);
        ssize_t size = TEMP_FAILURE_RETRY(read(fd, bytes, FRAME_DATA_SIZE));
        if (size <= 0) {
            bool ended = size == 0 || fail(error);
            free(bytes);
            return ended;
        }
        if (piped)
            keep_copy(input, bytes, (size_t)size);
        if (hash)
            XXH3_128bits_update(hash, bytes, (size_t)size);
        /* A pipe may give a few bytes at a time, and a job counts only what it is told of. */
        char *fitted = size < FRAME_DATA_SIZE / 8 ? realloc(bytes, (size_t)size) : NULL;
        if (!channel_feed(channel, fitted ? fitted : bytes, (size_t)size, error))
            return false;
    }
}

static bool feed_file(struct input *input, struct channel *channel, struct error *error)
{
    if (lseek(input->fd, input->start, SEEK_SET) < 0)
        return fail(error);
    XXH3_state_t *hash = begin_hash();
    if (!hash)
        return error_no_memory(error);
    bool whole = feed_rest(input, input->fd, hash, channel, error);
    input->seen = whole ? INPUT_FED : INPUT_SEEN_IN_PART;
    input->hash = end_hash(hash);
    return whole;
}

static bool feed_copy(struct input *input, struct channel *channel, struct error *error)
{
    if (input->copy_errno)
        return error_set(error, ERROR_SYSTEM, "cannot read it again, for want of a copy in %s: %s",
                         paths_temporary_folder(), strerror(input->copy_errno));
    if (input->copy < 0)
        return true;
    if (lseek(input->copy, 0, SEEK_SET) < 0)
        return fail(error);
    return feed_rest(input, input->copy, NULL, channel, error);
}

bool input_feed(struct input *input, struct channel *channel, struct error *error)
{
    if (input->regular)
        return feed_file(input, channel, error);
    return feed_copy(input, channel, error) && feed_rest(input, input->fd, NULL, channel, error);
}

static bool report_change(struct error *error)
{
    return error_set(
        error, ERROR_INPUT,
        "the file changed while it was being read; submit it again once it is written");
}

/*
 * Times are coarse, and a write through a mapping leaves them alone, so rows rest on the bytes.
 * But a writer that is between two writes shows the same torn bytes twice, so the file must also
 * stay at rest.
 */
bool input_check_unchanged(const struct input *input, struct error *error)
{
    if (!input->regular)
        return true;
    struct stat rested = await_writer(input->fd);
    bool written = written_since(input->fd, &input->opened);
    if (input->seen == INPUT_SEEN_IN_PART)
        return !written || report_change(error);
    if (input->seen == INPUT_HASHED && !written && !input->opened_fresh)
        return true; /* the daemon knew the hash, and a second one would double the hit's cost */
    struct hash now = {0};
    if (!hash_file(input, &now, error))
        return false;
    return (hash_equal(now, input->hash) && !written_since(input->fd, &rested)) ||
           report_change(error);
}

struct hashed_reading {
    int fd;
    XXH3_state_t *hash;
};

static ssize_t read_and_hash(void *cookie, char *bytes, size_t room)
{
    struct hashed_reading *reading = cookie;
    ssize_t size = read(reading->fd, bytes, room);
    if (size > 0)
        XXH3_128bits_update(reading->hash, bytes, (size_t)size);
    return size;
}

static bool parse(struct input *input, const struct snapshot_options *options, uint32_t *tile_count,
                  struct error *error)
{
    struct hashed_reading reading = {input->fd, begin_hash()};
    if (!reading.hash)
        return error_no_memory(error);
    FILE *file = fopencookie(&reading, "r", (cookie_io_functions_t){.read = read_and_hash});
    bool whole =
        file ? snapshot_read_file(file, options, tile_count, error) : error_no_memory(error);
    if (file)
        fclose(file);
    input->seen = whole ? INPUT_FED : INPUT_SEEN_IN_PART;
    input->hash = end_hash(reading.hash);
    return whole;
}

bool input_read_snapshot(const char *path, const struct snapshot_options *options,
                         uint32_t *tile_count, struct error *error)
{
    struct input input;
    bool whole = input_open(&input, path, error) && parse(&input, options, tile_count, error);
    if (whole || error->kind == ERROR_INPUT)
        whole &= input_check_unchanged(&input, error);
    input_close(&input);
    return whole;
}
