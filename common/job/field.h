/* A named member of a struct, so that one table can drive flags, messages, keys and reports. */
#ifndef XSCHED_JOB_FIELD_H
#define XSCHED_JOB_FIELD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/hash.h"
#include "common/snapshot/phase.h"

enum field_type {
    FIELD_BOOL,
    FIELD_I32,
    FIELD_U32,
    FIELD_U64,
    FIELD_HASH,
    FIELD_TEXT,
    FIELD_RANGE
};

/* A table ends with a zeroed entry. */
struct field {
    const char *key;
    size_t offset, size;
    enum field_type type;
    const char *const *names; /* of an enum's values, ending with NULL; else NULL */
};

/* clang-format off */
#define FIELD_TYPE(value)                                                      \
    _Generic(value, bool: FIELD_BOOL, int32_t: FIELD_I32, uint32_t: FIELD_U32, \
             uint64_t: FIELD_U64, struct hash: FIELD_HASH, char *: FIELD_TEXT, \
             struct scratch_range: FIELD_RANGE)

#define CHOICE_FIELD(key, record, member, names)                  \
    {key, offsetof(record, member), sizeof(((record *)0)->member), \
     FIELD_TYPE(((record *)0)->member), names}
/* clang-format on */

#define FIELD(key, record, member) CHOICE_FIELD(key, record, member, NULL)
#define FIELD_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline const void *field_in(const struct field *field, const void *record)
{
    return (const char *)record + field->offset;
}

bool field_equal(const struct field *field, const void *record, const void *other);

/* Of a boolean, a number or an enum. Setting fails if the member cannot hold the number. */
int64_t field_number(const struct field *field, const void *record);
bool field_set_number(const struct field *field, void *record, int64_t number);

#endif
