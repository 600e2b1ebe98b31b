/* A judged comparison, for people and for programs (docs/compare.md). */
#ifndef XSCHED_CLIENT_COMPARE_PRINT_H
#define XSCHED_CLIENT_COMPARE_PRINT_H

#include "client/compare/gate.h"

/* These write to stdout. `brief` keeps the phases that changed most, and so bounds the size. */
void comparison_print_markdown(const struct comparison *comparison, const struct gate *gate,
                               bool brief);
bool comparison_print_json(const struct comparison *comparison, const struct gate *gate,
                           struct error *error);

/* What broke which rule, in a sentence without its full stop. */
void breach_describe(const struct breach *breach, char *text, size_t size);

#endif
