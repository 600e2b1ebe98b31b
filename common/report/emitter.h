/*
 * Writes keys and values as report lines or as one JSON object, so that a report is described once
 * and its two forms cannot disagree. Lines show only in text, and objects and lists only in JSON.
 */
#ifndef XSCHED_REPORT_EMITTER_H
#define XSCHED_REPORT_EMITTER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/error.h"

struct emitter {
    FILE *out;
    bool json;
    bool separate; /* the next item follows another */
    bool failed;   /* a text is missing: it was not UTF-8, or memory ran out */
};

/* A key is written as it is. It is NULL for an item of a list. */
void emit_number(struct emitter *emitter, const char *key, uint64_t value);
void emit_real(struct emitter *emitter, const char *key, double finite_value, int decimals);
void emit_milliseconds(struct emitter *emitter, const char *key, uint64_t ns);
void emit_boolean(struct emitter *emitter, const char *key, bool value);
void emit_text(struct emitter *emitter, const char *key, const char *value);

void emit_line_title(struct emitter *emitter, const char *title);
void emit_line_end(struct emitter *emitter);

/* `bracket` is one of { } [ ]. */
void emit_open(struct emitter *emitter, const char *key, char bracket);
void emit_close(struct emitter *emitter, char bracket);

/* Ends the last line and flushes the stream. It is false unless all of the output is there. */
bool emit_finish(struct emitter *emitter, struct error *error);

#endif
