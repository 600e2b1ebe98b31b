#include "proto/fields.h"

#include <stdio.h>
#include <string.h>

#include "common/snapshot/scratch.h"

static json_t *write_range(const struct scratch_range *range)
{
    return json_sprintf("0x%x:%u", range->address, range->bytes);
}

static json_t *write_value(const struct field *field, const void *record)
{
    const void *member = field_in(field, record);
    int64_t number = field_number(field, record);
    switch (field->type) {
    case FIELD_BOOL:
        return json_boolean(number);
    case FIELD_HASH:
        return message_from_hash(*(const struct hash *)member);
    case FIELD_TEXT:
        return json_stringn(member, strnlen(member, field->size));
    case FIELD_RANGE:
        return write_range(member);
    default:
        return field->names ? json_string(field->names[number]) : json_integer(number);
    }
}

json_t *object_with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *field_write(json_t *object, const struct field *field, const void *record)
{
    return object_with(object, field->key, write_value(field, record));
}

json_t *fields_write(json_t *object, const struct field *fields, const void *record,
                     const void *defaults)
{
    for (const struct field *field = fields; field->key; field++)
        if (!defaults || !field_equal(field, record, defaults))
            object = field_write(object, field, record);
    return object;
}

static bool read_choice(const struct field *field, const char *text, void *record)
{
    for (int64_t i = 0; text && field->names[i]; i++)
        if (strcmp(text, field->names[i]) == 0)
            return field_set_number(field, record, i);
    return false;
}

static bool read_value(const struct field *field, const json_t *value, void *record)
{
    void *member = (char *)record + field->offset;
    const char *text = json_string_value(value);
    switch (field->type) {
    case FIELD_BOOL:
        return json_is_boolean(value) && field_set_number(field, record, json_is_true(value));
    case FIELD_HASH:
        return message_to_hash(value, member);
    case FIELD_TEXT:
        return text && snprintf(member, field->size, "%s", text) >= 0;
    case FIELD_RANGE:
        return text && scratch_parse(text, member, &(struct error){0});
    default:
        if (field->names)
            return read_choice(field, text, record);
        return json_is_integer(value) && field_set_number(field, record, json_integer_value(value));
    }
}

bool field_read(const json_t *object, const struct field *field, void *record, struct error *error)
{
    const json_t *value = json_object_get(object, field->key);
    if (!value || read_value(field, value, record))
        return true;
    return error_set(error, ERROR_INPUT, "a malformed message: a bad value for \"%s\"", field->key);
}

bool fields_read(const json_t *object, const struct field *fields, void *record,
                 struct error *error)
{
    for (const struct field *field = fields; field->key; field++)
        if (!field_read(object, field, record, error))
            return false;
    return true;
}
