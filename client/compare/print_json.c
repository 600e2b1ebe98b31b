#include "client/compare/print.h"

#include <math.h>

#include "common/report/emitter.h"

static void emit_value(struct emitter *emitter, const char *key, enum quantity quantity,
                       int64_t value)
{
    if (quantity == QUANTITY_TIME)
        emit_real(emitter, key, (double)value / 1000, 3);
    else
        emit_real(emitter, key, (double)value, 0);
}

/* A key whose value is not known is left out. */
static void emit_change(struct emitter *emitter, enum quantity quantity,
                        const struct change *change)
{
    static const char *const values[SIDES] = {"ref", "cmp"};
    static const char *const noises[SIDES] = {"refNoisePercent", "cmpNoisePercent"};
    for (enum report_side side = REF; side < SIDES; side++) {
        if (change->values[side] == NO_FIGURE)
            continue;
        emit_value(emitter, values[side], quantity, change->values[side]);
        if (quantity == QUANTITY_TIME && !isnan(change->noise[side]))
            emit_real(emitter, noises[side], 100 * change->noise[side], 4);
    }
    emit_value(emitter, "diff", quantity, change_difference(change));
    if (isfinite(change_ratio(change)))
        emit_real(emitter, "diffPercent", 100 * change_ratio(change), 4);
    if (change_verdict(change) != VERDICT_NONE)
        emit_text(emitter, "status", verdict_name(change_verdict(change)));
}

static void emit_quantity(struct emitter *emitter, enum quantity quantity,
                          const struct change *change)
{
    emit_open(emitter, quantity_names[quantity].key, '{');
    emit_change(emitter, quantity, change);
    emit_close(emitter, '}');
}

static void emit_gate(struct emitter *emitter, const struct gate *gate)
{
    emit_boolean(emitter, "passed", gate->breach_count == 0);
    emit_open(emitter, "failures", '[');
    for (size_t i = 0; i < gate->breach_count; i++) {
        const struct breach *breach = &gate->breaches[i];
        emit_open(emitter, NULL, '{');
        emit_text(emitter, "rule", breach->rule);
        emit_text(emitter, "figure", quantity_names[breach->quantity].key);
        if (breach->phase)
            emit_number(emitter, "phase", (uint64_t)breach->phase->id);
        emit_change(emitter, breach->quantity, breach->change);
        emit_close(emitter, '}');
    }
    emit_close(emitter, ']');
}

static void emit_phases(struct emitter *emitter, const struct comparison *comparison)
{
    emit_open(emitter, "phases", '[');
    for (size_t i = 0; i < comparison->count; i++) {
        const struct phase_change *phase = &comparison->phases[i];
        if (!phase_in_both(phase))
            continue;
        emit_open(emitter, NULL, '{');
        emit_number(emitter, "phase", (uint64_t)phase->id);
        for (enum quantity quantity = 0; quantity < PHASE_QUANTITIES; quantity++)
            emit_quantity(emitter, quantity, &phase->changes[quantity]);
        emit_close(emitter, '}');
    }
    emit_close(emitter, ']');
}

static void emit_mismatches(struct emitter *emitter, const struct comparison *comparison)
{
    static const char *const keys[MISMATCHES] = {
        [ONLY_IN_REF] = "onlyInRef",
        [ONLY_IN_CMP] = "onlyInCmp",
        [TRANSFERS_DIFFER] = "transfersDiffer",
    };
    for (enum mismatch mismatch = 0; mismatch < MISMATCHES; mismatch++) {
        emit_open(emitter, keys[mismatch], '[');
        for (size_t i = 0; i < comparison->count; i++)
            if (phase_has_mismatch(&comparison->phases[i], mismatch))
                emit_number(emitter, NULL, (uint64_t)comparison->phases[i].id);
        emit_close(emitter, ']');
    }
}

bool comparison_print_json(const struct comparison *comparison, const struct gate *gate,
                           struct error *error)
{
    struct emitter emitter = {.out = stdout, .json = true};
    emit_open(&emitter, NULL, '{');
    emit_gate(&emitter, gate);
    emit_open(&emitter, "totals", '{');
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        if (change_has_both(&comparison->totals[quantity]))
            emit_quantity(&emitter, quantity, &comparison->totals[quantity]);
    emit_close(&emitter, '}');
    emit_phases(&emitter, comparison);
    emit_mismatches(&emitter, comparison);
    emit_close(&emitter, '}');
    return emit_finish(&emitter, error);
}
