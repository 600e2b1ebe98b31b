#include "common/verify/fault.h"

#include <stdarg.h>
#include <stdio.h>

void fault_describe(struct error *error, const char *rule, uint32_t tile, uint32_t cycle,
                    const char *format, ...)
{
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(error, ERROR_INPUT, "tile %u, cycle %u: %s: %s", tile, cycle, rule, cause);
}
