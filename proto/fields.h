/* Structs to and from JSON objects, by one table for both directions. */
#ifndef XSCHED_PROTO_FIELDS_H
#define XSCHED_PROTO_FIELDS_H

#include "proto/message.h"

enum field_type { FIELD_BOOL, FIELD_I32, FIELD_U32, FIELD_U64, FIELD_CHOICE, FIELD_HASH };

/* A table ends with a zeroed entry. */
struct field {
    const char *key;
    size_t offset;
    enum field_type type;
    const char *const *names; /* of a choice, which is held in 32 bits; ends with NULL */
};

#define FIELD(key, record, member)               \
    {                                            \
        key, offsetof(record, member),           \
            _Generic(((record *)0)->member, bool \
                     : FIELD_BOOL, int32_t       \
                     : FIELD_I32, uint32_t       \
                     : FIELD_U32, uint64_t       \
                     : FIELD_U64, struct hash    \
                     : FIELD_HASH),              \
            NULL                                 \
    }
#define CHOICE_FIELD(key, record, member, names)           \
    {                                                      \
        key, offsetof(record, member), FIELD_CHOICE, names \
    }

/*
 * Adds the record's fields to the object, but for those equal to their `defaults`, which may be
 * NULL. Returns the object, or releases it and returns NULL when out of memory or given NULL.
 */
json_t *fields_write(json_t *object, const struct field *fields, const void *record,
                     const void *defaults);

/* Leaves a member alone if its key is absent. */
bool fields_read(const json_t *object, const struct field *fields, void *record,
                 struct error *error);

const struct field *fields_find(const struct field *fields, const char *key);

/* Sets one more key, with the same ownership as fields_write(). It takes the value too. */
json_t *object_with(json_t *object, const char *key, json_t *value);

#endif
