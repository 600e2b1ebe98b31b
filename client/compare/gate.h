/* Whether a comparison may pass: the rules of --fail-on, and the figures that break them. */
#ifndef XSCHED_CLIENT_COMPARE_GATE_H
#define XSCHED_CLIENT_COMPARE_GATE_H

#include "client/compare/comparison.h"

enum { MAX_GATE_RULES = 16 };

struct gate_rule {
    const char *text; /* as it was typed, and known to be plain */
    enum quantity quantity;
    bool each_phase;
    bool has_tolerance, relative;
    int64_t tolerance; /* in millionths: of a percent, or of a cycle, word, byte or millisecond */
};

struct breach {
    const char *rule;
    enum quantity quantity;
    const struct phase_change *phase; /* NULL for a total */
    const struct change *change;
};

struct gate {
    struct gate_rule rules[MAX_GATE_RULES];
    size_t rule_count;
    bool fail_on_slow; /* which judges the quantities that no rule does */

    struct breach *breaches; /* totals first; the caller frees them */
    size_t breach_count, breach_room;
};

/* `text` is METRIC[:TOLERANCE], and must outlive the gate. */
bool gate_add_rule(struct gate *gate, const char *text, struct error *error);

bool gate_is_set(const struct gate *gate);

/* Lists the breaches. It fails if a rule cannot be judged, so that none passes unseen. */
bool gate_judge(struct gate *gate, const struct comparison *comparison, struct error *error);

#endif
