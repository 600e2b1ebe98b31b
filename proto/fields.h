/* Structs to and from JSON objects, by one table for both directions. */
#ifndef XSCHED_PROTO_FIELDS_H
#define XSCHED_PROTO_FIELDS_H

#include "common/job/field.h"
#include "proto/message.h"

/*
 * Adds the record's fields to the object, but for those equal to their `defaults`, which may be
 * NULL. Returns the object, or releases it and returns NULL when out of memory or given NULL.
 */
json_t *fields_write(json_t *object, const struct field *fields, const void *record,
                     const void *defaults);

/* Leaves a member alone if its key is absent. */
bool fields_read(const json_t *object, const struct field *fields, void *record,
                 struct error *error);

/* The same two, for one field. */
json_t *field_write(json_t *object, const struct field *field, const void *record);
bool field_read(const json_t *object, const struct field *field, void *record, struct error *error);

/* Sets one more key, with the same ownership as fields_write(). It takes the value too. */
json_t *object_with(json_t *object, const char *key, json_t *value);

#endif
