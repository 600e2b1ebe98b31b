/*
 * The names of cache entries.
 *
 * XXH3 does not resist forgery, so what is trusted on its key alone (a file's record, a problem's
 * solution, a table) lies in a name space for each user. Plans are never trusted, and are shared.
 */
#ifndef XSCHED_JOB_KEY_H
#define XSCHED_JOB_KEY_H

#include "common/base/hash.h"
#include "common/job/options.h"

/* The parts stay apart, so that the neighbours of a missing key say why it missed. */
struct cache_key {
    struct hash subject; /* of a file's bytes, a phase or a shape; and of options with no bit */
    uint64_t version;    /* SCHEDULER_VERSION, and the user in the high half */
    uint64_t options;    /* those that have bits; for a file, a hash of those and the selection */
};

/* User 0 is the cache's owner. */
struct cache_key file_key(struct hash file, const struct job_options *options, uint32_t user);
struct cache_key problem_key(struct hash phase, const struct schedule_options *options,
                             uint32_t user);
struct cache_key shape_key(struct hash shape, const struct schedule_options *options);

static inline uint32_t cache_key_user(const struct cache_key *key)
{
    return (uint32_t)(key->version >> 32);
}

#endif
