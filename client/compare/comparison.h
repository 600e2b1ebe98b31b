/* Two saved reports, matched phase by phase and added up. */
#ifndef XSCHED_CLIENT_COMPARE_COMPARISON_H
#define XSCHED_CLIENT_COMPARE_COMPARISON_H

#include "client/compare/saved_report.h"

enum report_side { REF, CMP, SIDES };

enum quantity {
    QUANTITY_CYCLES,
    QUANTITY_WORDS,
    QUANTITY_TIME, /* in microseconds */
    PHASE_QUANTITIES,
    QUANTITY_TABLE_BYTES = PHASE_QUANTITIES, /* only the whole program has these */
    QUANTITY_PATCHED_BYTES,
    QUANTITIES,
};

struct quantity_names {
    const char *metric; /* that judges it, for --fail-on */
    const char *key;    /* in JSON */
    const char *title;
};

extern const struct quantity_names quantity_names[QUANTITIES];

/* One quantity on both sides. */
struct change {
    int64_t values[SIDES]; /* NO_FIGURE on a side that lacks it */
    double noise[SIDES];   /* as a share of the value: 0 for a count, NAN where it is unknown */
};

enum verdict { VERDICT_FAST, VERDICT_SLOW, VERDICT_SAME, VERDICT_NONE, VERDICTS };

bool change_has_both(const struct change *change);
int64_t change_difference(const struct change *change); /* a side that lacks it counts as 0 */
double change_ratio(const struct change *change); /* of the difference to REF; may be INFINITY */
enum verdict change_verdict(const struct change *change);
const char *verdict_name(enum verdict verdict);

struct phase_change {
    int64_t id;
    struct change changes[PHASE_QUANTITIES];
    struct change transfers;
};

bool phase_in_both(const struct phase_change *phase);

/* The kinds of phase that are listed by id. */
enum mismatch { ONLY_IN_REF, ONLY_IN_CMP, TRANSFERS_DIFFER, MISMATCHES };
bool phase_has_mismatch(const struct phase_change *phase, enum mismatch mismatch);

struct comparison {
    struct saved_report reports[SIDES];
    struct change totals[QUANTITIES]; /* each over all the phases of its side */
    struct phase_change *phases;      /* of either side, by ascending id */
    size_t count;
};

/* Refuses reports with no phase in common. Free the comparison even if this fails. */
bool comparison_read(struct comparison *comparison, const char *ref_path, const char *cmp_path,
                     struct error *error);
void comparison_free(struct comparison *comparison);

/* Whether both sides have this total, and it says more than the one before it. */
bool comparison_has_total(const struct comparison *comparison, enum quantity quantity);

/* Fails if the reports, though they share phase ids, are plainly of different programs. */
bool comparison_check_related(const struct comparison *comparison, struct error *error);

#endif
