#include "daemon/statistics/labels.h"

#include <string.h>

#include "daemon/remote/address.h"

bool label_key_check(const char *key, struct error *error)
{
    size_t length = strspn(key, NAME_CHARACTERS);
    return (length && length <= MAX_NAME_LENGTH && !key[length]) ||
           error_set(error, ERROR_INPUT,
                     "a label's key must be 1 to %d letters, digits, '_', '.' and '-', not '%s'",
                     MAX_NAME_LENGTH, key);
}

bool labels_check(json_t *labels, struct error *error)
{
    if (labels && !json_is_object(labels))
        return error_set(error, ERROR_INPUT, "a malformed message: \"labels\" is not an object");
    if (json_object_size(labels) > MAX_JOB_LABELS)
        return error_set(error, ERROR_LIMIT, "a job may have at most %d labels", MAX_JOB_LABELS);
    for (void *i = json_object_iter(labels); i; i = json_object_iter_next(labels, i)) {
        const json_t *value = json_object_iter_value(i);
        if (!label_key_check(json_object_iter_key(i), error))
            return false;
        if (!json_is_string(value) || json_string_length(value) > MAX_LABEL_VALUE)
            return error_set(error, ERROR_INPUT, "the label %s needs a value of at most %d bytes",
                             json_object_iter_key(i), MAX_LABEL_VALUE);
    }
    return true;
}

/* Takes the value, and makes its key the most recently used. */
static void put_last(json_t *object, const char *key, json_t *value)
{
    json_object_del(object, key);
    json_object_set_new(object, key, value);
}

static void add_to(json_t *values, const char *value, const struct label_tally *more)
{
    struct label_tally sum = label_tally_from_json(json_object_get(values, value));
    sum.jobs += more->jobs;
    sum.passed += more->passed;
    sum.total_us += more->total_us;
    sum.longest_us = more->longest_us > sum.longest_us ? more->longest_us : sum.longest_us;
    sum.hits += more->hits;
    sum.look_ups += more->look_ups;
    put_last(values, value, label_tally_to_json(&sum));
}

static uint64_t fold_oldest_values(json_t *values, uint64_t limit)
{
    uint64_t folded = 0;
    for (; json_object_size(values) > limit + !!json_object_get(values, OTHER_VALUES); folded++) {
        void *oldest = json_object_iter(values);
        if (strcmp(json_object_iter_key(oldest), OTHER_VALUES) == 0)
            oldest = json_object_iter_next(values, oldest);
        struct label_tally tally = label_tally_from_json(json_object_iter_value(oldest));
        json_object_del(values, json_object_iter_key(oldest));
        add_to(values, OTHER_VALUES, &tally);
    }
    return folded;
}

uint64_t labels_count(json_t *tallies, json_t *labels, const struct label_tally *job,
                      const struct label_limits *limits)
{
    uint64_t dropped = 0;
    for (void *i = json_object_iter(labels); i; i = json_object_iter_next(labels, i)) {
        json_t *values = json_object_get(tallies, json_object_iter_key(i));
        values = json_is_object(values) ? json_incref(values) : json_object();
        add_to(values, json_string_value(json_object_iter_value(i)), job);
        dropped += fold_oldest_values(values, limits->values);
        put_last(tallies, json_object_iter_key(i), values);
    }
    for (; json_object_size(tallies) > limits->keys; dropped++)
        json_object_del(tallies, json_object_iter_key(json_object_iter(tallies)));
    return dropped;
}
