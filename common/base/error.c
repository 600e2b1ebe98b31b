#include "common/base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->kind = kind;
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    const struct error cause = *error;
    char place[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    return error_set(error, cause.kind, "%s: %s", place, cause.message);
}

bool error_no_memory(struct error *error)
{
    return error_set(error, ERROR_MEMORY, "out of memory");
}

bool error_cancelled(struct error *error)
{
    return error_set(error, ERROR_CANCELLED, "cancelled");
}
