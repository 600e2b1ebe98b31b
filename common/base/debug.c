#include "common/base/debug.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool enabled;

static void read_environment(void)
{
    const char *level = getenv("XSCHED_LOG");
    enabled = level && strcmp(level, "debug") == 0;
}

bool debug_enabled(void)
{
    pthread_once(&once, read_environment);
    return enabled;
}

void debug_log(const char *format, ...)
{
    if (!debug_enabled())
        return;
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "xsched: debug: %s\n", line);
}
