#include "common/job/field.h"

#include <string.h>

bool field_equal(const struct field *field, const void *record, const void *other)
{
    return memcmp(field_in(field, record), field_in(field, other), field->size) == 0;
}

int64_t field_number(const struct field *field, const void *record)
{
    const void *member = field_in(field, record);
    switch (field->type) {
    case FIELD_BOOL:
        return *(const bool *)member;
    case FIELD_I32:
        return *(const int32_t *)member;
    case FIELD_U32:
        return *(const uint32_t *)member;
    case FIELD_U64:
        return *(const int64_t *)member;
    default:
        return 0;
    }
}

bool field_set_number(const struct field *field, void *record, int64_t number)
{
    void *member = (char *)record + field->offset;
    switch (field->type) {
    case FIELD_BOOL:
        *(bool *)member = number != 0;
        break;
    case FIELD_I32:
        *(int32_t *)member = (int32_t)number;
        break;
    case FIELD_U32:
        *(uint32_t *)member = (uint32_t)number;
        break;
    case FIELD_U64:
        *(uint64_t *)member = (uint64_t)number;
        return number >= 0;
    default:
        return false;
    }
    return field_number(field, record) == number;
}
