#include "client/compare/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"

const struct quantity_names quantity_names[QUANTITIES] = {
    [QUANTITY_CYCLES] = {"cycles", "cycles", "Horizon (cycles)"},
    [QUANTITY_WORDS] = {"words", "words", "Row words"},
    [QUANTITY_TIME] = {"time", "timeMs", "Time (ms)"},
    [QUANTITY_TABLE_BYTES] = {"table-bytes", "tableBytes", "Table bytes"},
    [QUANTITY_PATCHED_BYTES] = {"table-bytes", "patchedTableBytes", "Table and patches"},
};

bool change_has_both(const struct change *change)
{
    return change->values[REF] != NO_FIGURE && change->values[CMP] != NO_FIGURE;
}

int64_t change_difference(const struct change *change)
{
    return max_i64(change->values[CMP], 0) - max_i64(change->values[REF], 0);
}

double change_ratio(const struct change *change)
{
    int64_t difference = change_difference(change);
    if (difference == 0)
        return 0;
    return change->values[REF] > 0 ? (double)difference / (double)change->values[REF] : INFINITY;
}

enum verdict change_verdict(const struct change *change)
{
    if (!change_has_both(change) || isnan(change->noise[REF]) || isnan(change->noise[CMP]))
        return VERDICT_NONE;
    double ratio = change_ratio(change);
    if (fabs(ratio) <= fmin(change->noise[REF], change->noise[CMP]))
        return VERDICT_SAME;
    return ratio < 0 ? VERDICT_FAST : VERDICT_SLOW;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[VERDICTS] = {"FAST", "SLOW", "SAME", "-"};
    return names[verdict];
}

bool phase_in_both(const struct phase_change *phase)
{
    return change_has_both(&phase->changes[QUANTITY_CYCLES]);
}

bool phase_has_mismatch(const struct phase_change *phase, enum mismatch mismatch)
{
    if (mismatch == TRANSFERS_DIFFER)
        return change_has_both(&phase->transfers) && change_difference(&phase->transfers) != 0;
    enum report_side lacking = mismatch == ONLY_IN_REF ? CMP : REF;
    return phase->changes[QUANTITY_CYCLES].values[lacking] == NO_FIGURE;
}

static double time_noise(const struct saved_report *report, const struct saved_phase *phase)
{
    const int64_t *figures = phase->figures;
    int64_t spread = figures[SAVED_P95_TIME] - figures[SAVED_MIN_TIME];
    int64_t iterations = report->figures[RUN_ITERATIONS];
    bool single = iterations == NO_FIGURE ? spread == 0 : iterations <= 1;
    return single ? NAN : (double)spread / (double)max_i64(figures[SAVED_MEDIAN_TIME], 1);
}

static void set_side(struct change *changes, enum report_side side,
                     const struct saved_report *report, const struct saved_phase *phase)
{
    changes[QUANTITY_CYCLES].values[side] = phase->figures[SAVED_HORIZON];
    changes[QUANTITY_WORDS].values[side] = phase->figures[SAVED_ROW_WORDS];
    changes[QUANTITY_TIME].values[side] = phase->figures[SAVED_MEDIAN_TIME];
    changes[QUANTITY_TIME].noise[side] = time_noise(report, phase);
}

static void add_up(struct comparison *comparison, enum report_side side)
{
    const struct saved_report *report = &comparison->reports[side];
    struct saved_phase sum = {0};
    for (size_t i = 0; i < report->count; i++)
        for (int figure = 0; figure < SAVED_FIGURES; figure++)
            sum.figures[figure] += report->phases[i].figures[figure];
    set_side(comparison->totals, side, report, &sum);
    comparison->totals[QUANTITY_TABLE_BYTES].values[side] = report->figures[RUN_TABLE_BYTES];
    comparison->totals[QUANTITY_PATCHED_BYTES].values[side] = report->figures[RUN_PATCHED_BYTES];
}

static int64_t id_at(const struct saved_report *report, size_t index)
{
    return index < report->count ? report->phases[index].figures[SAVED_ID] : INT64_MAX;
}

static void match_phases(struct comparison *comparison)
{
    const struct saved_report *reports = comparison->reports;
    const struct change absent = {.values = {NO_FIGURE, NO_FIGURE}};
    size_t next[SIDES] = {0};
    for (;;) {
        int64_t id = min_i64(id_at(&reports[REF], next[REF]), id_at(&reports[CMP], next[CMP]));
        if (id == INT64_MAX)
            return;
        struct phase_change *phase = &comparison->phases[comparison->count++];
        *phase = (struct phase_change){id, {absent, absent, absent}, absent};
        for (enum report_side side = REF; side < SIDES; side++) {
            if (id_at(&reports[side], next[side]) != id)
                continue;
            const struct saved_phase *saved = &reports[side].phases[next[side]++];
            set_side(phase->changes, side, &reports[side], saved);
            phase->transfers.values[side] = saved->figures[SAVED_TRANSFERS];
        }
    }
}

bool comparison_read(struct comparison *comparison, const char *ref_path, const char *cmp_path,
                     struct error *error)
{
    *comparison = (struct comparison){0};
    struct saved_report *ref = &comparison->reports[REF], *cmp = &comparison->reports[CMP];
    if (!saved_report_read(ref_path, ref, error) || !saved_report_read(cmp_path, cmp, error))
        return false;
    comparison->phases = calloc(ref->count + cmp->count + 1, sizeof *comparison->phases);
    if (!comparison->phases)
        return error_no_memory(error);
    match_phases(comparison);
    if (comparison->count == ref->count + cmp->count)
        return error_set(error, ERROR_INPUT, "%s and %s have no phase in common", ref->name,
                         cmp->name);
    add_up(comparison, REF);
    add_up(comparison, CMP);
    return true;
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->reports[REF].phases);
    free(comparison->reports[CMP].phases);
    free(comparison->phases);
}

bool comparison_has_total(const struct comparison *comparison, enum quantity quantity)
{
    const struct change *total = &comparison->totals[quantity];
    const struct change *table = &comparison->totals[QUANTITY_TABLE_BYTES];
    if (quantity == QUANTITY_PATCHED_BYTES &&
        memcmp(total->values, table->values, sizeof total->values) == 0)
        return false;
    return change_has_both(total);
}

/* A change to a compiler may alter every phase's transfers, so that alone shows nothing. */
static bool nothing_is_alike(const struct comparison *comparison)
{
    const struct saved_report *ref = &comparison->reports[REF], *cmp = &comparison->reports[CMP];
    bool same_ids = comparison->count == ref->count && comparison->count == cmp->count;
    if (same_ids || strcmp(ref->snapshot, cmp->snapshot) == 0)
        return false;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct phase_change *phase = &comparison->phases[i];
        if (phase_in_both(phase) && !phase_has_mismatch(phase, TRANSFERS_DIFFER))
            return false;
    }
    return true;
}

bool comparison_check_related(const struct comparison *comparison, struct error *error)
{
    const struct saved_report *ref = &comparison->reports[REF], *cmp = &comparison->reports[CMP];
    struct change tiles = {.values = {ref->figures[RUN_TILES], cmp->figures[RUN_TILES]}};
    if (change_has_both(&tiles) && change_difference(&tiles) != 0)
        return error_set(error, ERROR_INPUT,
                         "%s and %s are unrelated: one has %" PRId64 " tiles, the other %" PRId64,
                         ref->name, cmp->name, tiles.values[REF], tiles.values[CMP]);
    if (nothing_is_alike(comparison))
        return error_set(error, ERROR_INPUT,
                         "%s and %s are unrelated: they name different snapshots, list different "
                         "phases, and no phase has the same number of transfers in both",
                         ref->name, cmp->name);
    return true;
}
