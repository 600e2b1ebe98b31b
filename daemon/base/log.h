/* The log: a line for each event, on stderr. Any thread may write to it. */
#ifndef XSCHED_DAEMON_BASE_LOG_H
#define XSCHED_DAEMON_BASE_LOG_H

#include <stdbool.h>

/* Control characters become '?', so that no name from a client can forge a line. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether lines start with the time, as in a log file that no journal stamps. */
void log_with_time(bool wanted);

#endif
