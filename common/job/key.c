/*
 * The options of release 0.1.0 have bits of their own in a key. Any other joins the subject by
 * hash, and only when it is not at its default, so a new option changes no existing key.
 */
#include "common/job/key.h"

#include <string.h>

#include "common/base/hash_parts.h"

enum { FILE_RECORD_VERSION = 1 }; /* so a record of another version is simply never found */

/* Takes the options that have bits, and leaves their defaults. These bits are fixed for good. */
static uint64_t take_bits(struct schedule_options *options)
{
    uint64_t bits = (uint64_t)options->effort | (uint64_t)options->objective << 4 |
                    (uint64_t)options->select_widths << 8 | (uint64_t)options->keep_transfers << 9 |
                    (uint64_t)options->untuned << 10 | (uint64_t)options->max_row_words << 32;
    options->effort = EFFORT_DEFAULT;
    options->objective = OBJECTIVE_CYCLES;
    options->select_widths = options->keep_transfers = options->untuned = false;
    options->max_row_words = 0;
    return bits;
}

/* By a sum, so that the order of the table's lines does not matter. */
static struct hash join_options(struct hash subject, const struct job_options *options)
{
    struct job_options defaults = job_default_options();
    struct hash sum = {0};
    for (const struct job_option *option = job_option_table; option->field.key; option++) {
        const struct field *field = &option->field;
        if (option->effect == CHANGES_NO_RESULT || field_equal(field, options, &defaults))
            continue;
        struct hash parts[] = {hash_part(field->key, strlen(field->key)),
                               hash_part(field_in(field, options), field->size)};
        struct hash term = HASH_OF_PARTS(parts);
        sum.low += term.low;
        sum.high += term.high;
    }
    struct hash parts[] = {subject, sum};
    return hash_equal(sum, (struct hash){0}) ? subject : HASH_OF_PARTS(parts);
}

static struct cache_key key_of(struct hash subject, struct job_options options, uint32_t user)
{
#ifdef XSCHED_TEST_KEYS_COLLIDE
    subject = (struct hash){0}; /* what the best forger could do */
#endif
    uint64_t bits = take_bits(&options.schedule);
    return (struct cache_key){.subject = join_options(subject, &options),
                              .version = SCHEDULER_VERSION | (uint64_t)user << 32,
                              .options = bits};
}

struct cache_key file_key(struct hash file, const struct job_options *options, uint32_t user)
{
    struct job_options rest = *options;
    rest.first_iteration_only = false;
    struct cache_key key = key_of(file, rest, user);
    uint64_t parts[] = {
        FILE_RECORD_VERSION,
        key.options,
        options->first_iteration_only,
        hash_part(options->phase_ids, options->phase_id_count * sizeof(uint32_t)).low,
    };
    key.options = HASH_OF_PARTS(parts).low;
    return key;
}

struct cache_key problem_key(struct hash phase, const struct schedule_options *options,
                             uint32_t user)
{
    struct job_options all = job_default_options();
    all.schedule = *options;
    return key_of(phase, all, user);
}

struct cache_key shape_key(struct hash shape, const struct schedule_options *options)
{
    return problem_key(shape, options, 0);
}
