/* The forms in which `status` prints the daemon's reply. */
#ifndef XSCHED_CLIENT_STATUS_STATUS_H
#define XSCHED_CLIENT_STATUS_STATUS_H

#include <jansson.h>
#include <stdbool.h>

void status_print_text(const json_t *status);
void status_print_prometheus(const json_t *status);

/* `values` is the reply's object of tallies. */
void status_print_labels(json_t *values, const char *key, bool as_json);

static inline long long status_count(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline const char *status_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Prints a name that a client chose, so that it cannot drive the terminal. Returns its width. */
int status_print_name(const char *name);

#endif
