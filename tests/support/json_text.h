/* JSON in C string literals. */
#ifndef XSCHED_TESTS_JSON_TEXT_H
#define XSCHED_TESTS_JSON_TEXT_H

#include <stdlib.h>
#include <string.h>

/* A copy, to be freed, with " for each '. */
static inline char *json_text(const char *text)
{
    char *copy = strdup(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

#endif
