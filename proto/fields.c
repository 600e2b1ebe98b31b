#include "proto/fields.h"

#include <string.h>

static size_t field_size(const struct field *field)
{
    static const size_t sizes[] = {
        [FIELD_BOOL] = sizeof(bool),       [FIELD_I32] = sizeof(int32_t),
        [FIELD_U32] = sizeof(uint32_t),    [FIELD_U64] = sizeof(uint64_t),
        [FIELD_CHOICE] = sizeof(uint32_t), [FIELD_HASH] = sizeof(struct hash),
    };
    return sizes[field->type];
}

static json_t *write_value(const struct field *field, const void *member)
{
    switch (field->type) {
    case FIELD_BOOL:
        return json_boolean(*(const bool *)member);
    case FIELD_I32:
        return json_integer(*(const int32_t *)member);
    case FIELD_U32:
        return json_integer(*(const uint32_t *)member);
    case FIELD_U64:
        return json_integer((json_int_t) * (const uint64_t *)member);
    case FIELD_CHOICE:
        return json_string(field->names[*(const uint32_t *)member]);
    case FIELD_HASH:
        return message_from_hash(*(const struct hash *)member);
    }
    return NULL;
}

json_t *object_with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *fields_write(json_t *object, const struct field *fields, const void *record,
                     const void *defaults)
{
    for (const struct field *field = fields; field->key; field++) {
        const char *member = (const char *)record + field->offset;
        if (!defaults ||
            memcmp(member, (const char *)defaults + field->offset, field_size(field)) != 0)
            object = object_with(object, field->key, write_value(field, member));
    }
    return object;
}

static bool read_choice(const char *const *names, const char *text, uint32_t *choice)
{
    for (uint32_t i = 0; text && names[i]; i++) {
        if (strcmp(text, names[i]) == 0) {
            *choice = i;
            return true;
        }
    }
    return false;
}

static bool read_value(const struct field *field, const json_t *value, void *member)
{
    json_int_t number = json_integer_value(value);
    switch (field->type) {
    case FIELD_BOOL:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value);
    case FIELD_I32:
        *(int32_t *)member = (int32_t)number;
        return json_is_integer(value) && number >= INT32_MIN && number <= INT32_MAX;
    case FIELD_U32:
        *(uint32_t *)member = (uint32_t)number;
        return json_is_integer(value) && number >= 0 && number <= UINT32_MAX;
    case FIELD_U64:
        *(uint64_t *)member = (uint64_t)number;
        return json_is_integer(value) && number >= 0;
    case FIELD_CHOICE:
        return read_choice(field->names, json_string_value(value), member);
    case FIELD_HASH:
        return message_to_hash(value, member);
    }
    return false;
}

bool fields_read(const json_t *object, const struct field *fields, void *record,
                 struct error *error)
{
    for (const struct field *field = fields; field->key; field++) {
        const json_t *value = json_object_get(object, field->key);
        if (value && !read_value(field, value, (char *)record + field->offset))
            return error_set(error, ERROR_INPUT, "a malformed message: a bad value for \"%s\"",
                             field->key);
    }
    return true;
}

const struct field *fields_find(const struct field *fields, const char *key)
{
    for (const struct field *field = fields; field->key; field++)
        if (strcmp(field->key, key) == 0)
            return field;
    return NULL;
}
