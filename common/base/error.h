/* How the core reports failure: a function returns false or NULL, and fills in an error. */
#ifndef XSCHED_BASE_ERROR_H
#define XSCHED_BASE_ERROR_H

#include <stdbool.h>

enum error_kind {
    ERROR_NONE,
    ERROR_INPUT,     /* bad input, or rows that break a rule */
    ERROR_LIMIT,     /* valid, but past a stated limit */
    ERROR_MEMORY,    /* an allocation failed */
    ERROR_SYSTEM,    /* a file, socket or library failed */
    ERROR_CANCELLED, /* the caller asked to stop */
    ERROR_INTERNAL,  /* a fault of ours, such as computed rows that do not verify */
};

struct error {
    enum error_kind kind;
    char message[512]; /* one line: the place, then the cause */
};

/* These all return false, so that a caller can write `return error_set(...)`. */
bool error_set(struct error *error, enum error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts "PLACE: " before the message. */
bool error_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

bool error_no_memory(struct error *error);
bool error_cancelled(struct error *error);

#endif
