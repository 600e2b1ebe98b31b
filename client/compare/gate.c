#include "client/compare/gate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/util.h"

#define EACH_PHASE "phase-"
enum { MILLION = 1000000 };

static bool parse_metric(struct gate_rule *rule, const char *name, size_t size)
{
    rule->each_phase = strncmp(name, EACH_PHASE, strlen(EACH_PHASE)) == 0;
    size_t prefix = rule->each_phase ? strlen(EACH_PHASE) : 0;
    enum quantity end = rule->each_phase ? PHASE_QUANTITIES : QUANTITIES;
    for (rule->quantity = 0; rule->quantity < end; rule->quantity++) {
        const char *metric = quantity_names[rule->quantity].metric;
        if (prefix + strlen(metric) == size && strncmp(name + prefix, metric, size - prefix) == 0)
            return true;
    }
    return false;
}

/* A fraction of a cycle is refused: "cycles:0.5" has more likely lost its % sign. */
static bool parse_tolerance(struct gate_rule *rule, const char *text)
{
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);
    rule->has_tolerance = true;
    rule->relative = strcmp(end, "%") == 0;
    if (digits == 0 || end != text + digits || (*end && !rule->relative) || number > UINT32_MAX)
        return false;
    rule->tolerance = llround(number * MILLION);
    return rule->relative || rule->quantity == QUANTITY_TIME || rule->tolerance % MILLION == 0;
}

bool gate_add_rule(struct gate *gate, const char *text, struct error *error)
{
    if (gate->rule_count == MAX_GATE_RULES)
        return error_set(error, ERROR_LIMIT, "there may be at most %d rules", MAX_GATE_RULES);
    struct gate_rule rule = {.text = text};
    size_t size = strcspn(text, ":");
    if (!parse_metric(&rule, text, size))
        return error_set(error, ERROR_INPUT,
                         "the metric must be cycles, words, table-bytes, time, phase-cycles, "
                         "phase-words or phase-time, not '%.*s'",
                         (int)size, text);
    if (text[size] && !parse_tolerance(&rule, text + size + 1))
        return error_set(error, ERROR_INPUT,
                         "the tolerance must be a share such as 0.5%% or a whole number such as "
                         "100, not '%s'",
                         text + size + 1);
    gate->rules[gate->rule_count++] = rule;
    return true;
}

bool gate_is_set(const struct gate *gate)
{
    return gate->rule_count > 0 || gate->fail_on_slow;
}

static bool rule_covers(const struct gate_rule *rule, enum quantity quantity)
{
    return strcmp(quantity_names[rule->quantity].metric, quantity_names[quantity].metric) == 0;
}

/* In integers, so that growth of exactly the tolerance always passes. */
static bool is_within(const struct gate_rule *rule, const struct change *change)
{
    __int128 growth = (__int128)change_difference(change) * MILLION;
    if (rule->relative)
        return 100 * growth <= (__int128)rule->tolerance * max_i64(change->values[REF], 0);
    int units = rule->quantity == QUANTITY_TIME ? 1000 : 1;
    return growth <= (__int128)rule->tolerance * units;
}

static bool rule_is_broken(const struct gate_rule *rule, const struct change *change)
{
    return !is_within(rule, change) && change_verdict(change) != VERDICT_SAME;
}

static bool check_judgeable(const struct gate_rule *rule, const struct comparison *comparison,
                            struct error *error)
{
    const struct change *total = &comparison->totals[rule->quantity];
    for (enum report_side side = REF; side < SIDES; side++) {
        const struct saved_report *report = &comparison->reports[side];
        const char *cause = NULL;
        if (total->values[side] == NO_FIGURE)
            cause = "it has no maximumTableBytes";
        else if (rule->quantity == QUANTITY_TIME && report->cached)
            cause = "its times are those of cache hits; submit with --iterations";
        else if (isnan(total->noise[side]) && !rule->has_tolerance)
            cause = "a single run has no noise to go by; submit with --iterations, or give a "
                    "tolerance such as time:20%";
        if (cause)
            return error_set(error, ERROR_INPUT, "%s: --fail-on %s cannot be judged: %s",
                             report->name, rule->text, cause);
    }
    return true;
}

/* The first rule that a figure breaks, or NULL. A new phase has grown from nothing. */
static const char *broken_rule(const struct gate *gate, const struct breach *figure)
{
    const struct change *change = figure->change;
    bool covered = false;
    for (const struct gate_rule *rule = gate->rules; rule < gate->rules + gate->rule_count;
         rule++) {
        if (!rule_covers(rule, figure->quantity))
            continue;
        covered = true;
        if (rule->each_phase == (figure->phase != NULL) && rule_is_broken(rule, change))
            return rule->text;
    }
    if (!gate->fail_on_slow || covered)
        return NULL;
    bool is_new = figure->quantity == QUANTITY_CYCLES && change->values[REF] == NO_FIGURE;
    bool slow = is_new ? change_difference(change) > 0 : change_verdict(change) == VERDICT_SLOW;
    return slow ? "--fail-on-slow" : NULL;
}

static bool judge_figure(struct gate *gate, struct breach figure, struct error *error)
{
    figure.rule = broken_rule(gate, &figure);
    if (!figure.rule)
        return true;
    if (!ARRAY_RESERVE(gate->breaches, gate->breach_room, gate->breach_count + 1))
        return error_no_memory(error);
    gate->breaches[gate->breach_count++] = figure;
    return true;
}

bool gate_judge(struct gate *gate, const struct comparison *comparison, struct error *error)
{
    if (!gate_is_set(gate))
        return true;
    bool ok = comparison_check_related(comparison, error);
    for (size_t i = 0; ok && i < gate->rule_count; i++)
        ok = check_judgeable(&gate->rules[i], comparison, error);
    for (enum quantity quantity = 0; ok && quantity < QUANTITIES; quantity++) {
        struct breach total = {.quantity = quantity, .change = &comparison->totals[quantity]};
        ok = !comparison_has_total(comparison, quantity) || judge_figure(gate, total, error);
    }
    for (enum quantity quantity = 0; quantity < PHASE_QUANTITIES; quantity++)
        for (size_t i = 0; ok && i < comparison->count; i++) {
            const struct phase_change *phase = &comparison->phases[i];
            ok = judge_figure(
                gate, (struct breach){NULL, quantity, phase, &phase->changes[quantity]}, error);
        }
    return ok;
}
