/* Numbers and users' text, made fit for a column on a terminal. */
#ifndef XSCHED_REPORT_TEXT_H
#define XSCHED_REPORT_TEXT_H

#include <stdint.h>

struct short_text {
    char bytes[256];
    int width; /* in the terminal's columns */
};

/* The result must be ASCII. */
struct short_text text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct short_text text_count(uint64_t number); /* as 1,234,567 */

/* Any bytes: what is not printable UTF-8 becomes '?'. Text wider than `most` ends in "...". */
struct short_text text_clip(const char *text, int most);

#endif
