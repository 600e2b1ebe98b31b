#include "daemon/base/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

static bool stamped;

void log_with_time(bool wanted)
{
    stamped = wanted;
}

void log_line(const char *format, ...)
{
    char line[2048], stamp[32] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *c = line; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    time_t now = time(NULL);
    struct tm parts;
    if (stamped && gmtime_r(&now, &parts))
        strftime(stamp, sizeof stamp, "%FT%TZ ", &parts);
    fprintf(stderr, "%sxschedd: %s\n", stamp, line);
}
