/*
 * A cursor over JSON text, for readers that know what they expect next.
 *
 * Snapshots are mostly the same few keys and small integers, and a general tokenizer spends more
 * time on them than the scheduler does (docs/performance.md). Here a key is one comparison with
 * the literal `"name":`, and everything unusual is left to scan.c. The text is followed by
 * JSON_PADDING zero bytes, which match nothing, so only a failure has to look for the end.
 */
#ifndef XSCHED_JSON_SCAN_H
#define XSCHED_JSON_SCAN_H

#include <stdint.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"

enum { JSON_PADDING = 32, JSON_MAX_DEPTH = 256 };

enum scan_state {
    SCAN_OK,
    SCAN_STARVED, /* the text ran out; no error is set */
    SCAN_FAILED,  /* the error is set, and its place is the cursor */
};

struct scan {
    const char *at, *end;
    enum scan_state state;
    unsigned depth, max_depth;
    struct error *error;
};

struct scan_key {
    const char *name, *literal;
    size_t literal_size; /* at most JSON_PADDING */
};

#define SCAN_KEY(name)                          \
    {                                           \
        name, "\"" name "\":", sizeof(name) + 2 \
    }

/* These return false. `name` says which value was being read, and may be NULL. */
bool scan_fail(struct scan *scan, enum error_kind kind, const char *format, ...)
    __attribute__((cold, format(printf, 3, 4)));
bool scan_expected(struct scan *scan, const char *what, const char *name) __attribute__((cold));
bool scan_bad_integer(struct scan *scan, const char *name) __attribute__((cold));

/* Unescapes a string into `text`, cut to fit, with '?' for all but printable ASCII. */
bool scan_string(struct scan *scan, const char *name, char *text, size_t size);

/* The same into sound UTF-8, cut between characters, with '?' for controls and bad sequences. */
bool scan_text(struct scan *scan, const char *name, char *text, size_t size);

bool scan_boolean(struct scan *scan, const char *name, bool *value);

/* Any value, checked only for being JSON. */
bool scan_skip(struct scan *scan);

/* The slow way of scan_key. */
bool scan_any_key(struct scan *scan, const struct scan_key *keys, unsigned count, unsigned *key);

/* Skips white space, and returns the next character. */
static inline char scan_peek(struct scan *scan)
{
    const char *at = scan->at;
    if (*at > ' ')
        return *at;
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
        at++;
    scan->at = at;
    return *at;
}

static inline bool scan_take(struct scan *scan, char character)
{
    if (scan_peek(scan) != character)
        return false;
    scan->at++;
    return true;
}

static inline bool scan_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* `bracket` is '[' or '{'. */
static inline bool scan_open(struct scan *scan, char bracket, const char *name)
{
    if (!scan_take(scan, bracket))
        return scan_expected(scan, bracket == '[' ? "a list" : "an object", name);
    return ++scan->depth <= scan->max_depth ||
           scan_fail(scan, ERROR_LIMIT, "nested deeper than %u levels (max-nesting)",
                     scan->max_depth);
}

/* Whether another item or member follows. If not, the state tells the end from a failure. */
static inline bool scan_more(struct scan *scan, char closer, bool first)
{
    if (!first && scan_take(scan, ','))
        return true;
    if (scan_take(scan, closer)) {
        scan->depth--;
        return false;
    }
    return first || scan_expected(scan, closer == ']' ? "',' or ']'" : "',' or '}'", NULL);
}

/* Reads a key and its colon. `*key` is its index, or `count`; `*seen` has a bit for each index. */
ALWAYS_INLINE bool scan_key(struct scan *scan, const struct scan_key *keys, unsigned count,
                            unsigned *seen, unsigned *key)
{
    scan_peek(scan);
#pragma GCC unroll 8
    for (unsigned i = 0; i < count; i++)
        if (!(*seen >> i & 1) && memcmp(scan->at, keys[i].literal, keys[i].literal_size) == 0) {
            scan->at += keys[i].literal_size;
            *seen |= 1U << i;
            *key = i;
            return true;
        }
    unsigned found = count;
    if (!scan_any_key(scan, keys, count, &found))
        return false;
    *key = found;
    if (found == count)
        return true;
    if (*seen >> found & 1)
        return scan_fail(scan, ERROR_INPUT, "duplicate key \"%s\"", keys[found].name);
    *seen |= 1U << found;
    return true;
}

/* For an object that has just closed. `required` has a bit for each key, as `seen` does. */
static inline bool scan_require(struct scan *scan, const struct scan_key *keys, unsigned seen,
                                unsigned required)
{
    if (scan->state != SCAN_OK)
        return false;
    if (!(required & ~seen))
        return true;
    scan->at--;
    return scan_fail(scan, ERROR_INPUT, "missing field \"%s\"",
                     keys[__builtin_ctz(required & ~seen)].name);
}

static inline bool scan_u32(struct scan *scan, const char *name, uint32_t *value)
{
    char first = scan_peek(scan);
    const char *at = scan->at;
    uint64_t sum = 0;
    for (unsigned digit; (digit = (unsigned char)*at - (unsigned)'0') < 10; at++)
        sum = sum * 10 + digit;
    size_t digits = (size_t)(at - scan->at);
    bool complete = *at == ',' || (*at != '.' && (*at | 0x20) != 'e' && *at != '\0');
    if (digits - 1 >= (first == '0' ? 1 : 10) || sum > UINT32_MAX || !complete)
        return scan_bad_integer(scan, name);
    scan->at = at;
    *value = (uint32_t)sum;
    return true;
}

#endif
