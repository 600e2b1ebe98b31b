/* With XSCHED_LOG=debug in the environment, each pass says on stderr what it chose and why. */
#ifndef XSCHED_BASE_DEBUG_H
#define XSCHED_BASE_DEBUG_H

#include <stdbool.h>

/* Both may be called on any thread. */
bool debug_enabled(void);

/* Writes one whole line, which should start with the pass's name. */
void debug_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
