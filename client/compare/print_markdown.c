/* No text of the reports is printed, only their numbers, so nothing needs escaping. */
#include "client/compare/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_BREACHES_SHOWN = 10, BRIEF_ROWS = 20, BRIEF_IDS = 40 };

struct number_text {
    char text[32];
};

static struct number_text value_text(enum quantity quantity, int64_t value, const char *plus)
{
    struct number_text out;
    bool is_time = quantity == QUANTITY_TIME;
    snprintf(out.text, sizeof out.text, "%s%.*f", value > 0 ? plus : "", is_time ? 3 : 0,
             (double)value / (is_time ? 1000 : 1));
    return out;
}

static struct number_text percent_text(double ratio, const char *plus)
{
    struct number_text out = {"-"};
    if (isfinite(ratio))
        snprintf(out.text, sizeof out.text, "%s%.2f%%", ratio > 0 ? plus : "", 100 * ratio);
    return out;
}

void breach_describe(const struct breach *breach, char *text, size_t size)
{
    const struct change *change = breach->change;
    enum quantity quantity = breach->quantity;
    char place[32] = "total";
    if (breach->phase)
        snprintf(place, sizeof place, "phase %" PRId64, breach->phase->id);
    const char *key = quantity_names[quantity].key;
    struct number_text now = value_text(quantity, change->values[CMP], "");
    if (change->values[REF] == NO_FIGURE)
        snprintf(text, size, "%s is new, and adds %s to %s", place, now.text, key);
    else
        snprintf(text, size, "%s %s rose from %s to %s (%s)", place, key,
                 value_text(quantity, change->values[REF], "").text, now.text,
                 percent_text(change_ratio(change), "+").text);
}

static void print_gate(const struct gate *gate)
{
    if (!gate_is_set(gate))
        return;
    fputs(gate->breach_count ? "**FAIL**" : "**PASS**", stdout);
    for (size_t i = 0; i < gate->rule_count; i++)
        printf(" `%s`", gate->rules[i].text);
    fputs(gate->fail_on_slow ? " `--fail-on-slow`\n\n" : "\n\n", stdout);
    for (size_t i = 0; i < gate->breach_count && i < MAX_BREACHES_SHOWN; i++) {
        char text[160];
        breach_describe(&gate->breaches[i], text, sizeof text);
        printf("- `%s`: %s\n", gate->breaches[i].rule, text);
    }
    if (gate->breach_count > MAX_BREACHES_SHOWN)
        printf("- and %zu more\n", gate->breach_count - MAX_BREACHES_SHOWN);
    if (gate->breach_count)
        putchar('\n');
}

/* All of a row but its first cell. */
static void print_cells(enum quantity quantity, const struct change *change, bool with_noise)
{
    for (enum report_side side = REF; side < SIDES; side++) {
        printf(" %10s |", value_text(quantity, change->values[side], "").text);
        if (with_noise)
            printf(" %9s |", percent_text(change->noise[side], "").text);
    }
    printf(" %10s | %9s | %-6s |\n", value_text(quantity, change_difference(change), "+").text,
           percent_text(change_ratio(change), "+").text, verdict_name(change_verdict(change)));
}

static void print_headings(const char *first, const char *rule, bool with_noise)
{
    const char *noise_rule = with_noise ? "----------:|" : "";
    printf("| %s |        Ref |%s        Cmp |%s       Diff |     %%Diff | Status |\n", first,
           with_noise ? " Ref Noise |" : "", with_noise ? " Cmp Noise |" : "");
    printf("|%s|-----------:|%s-----------:|%s-----------:|----------:|--------|\n", rule,
           noise_rule, noise_rule);
}

static void print_totals(const struct comparison *comparison)
{
    print_headings("Total            ", "-------------------", false);
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        if (comparison_has_total(comparison, quantity)) {
            printf("| %-17s |", quantity_names[quantity].title);
            print_cells(quantity, &comparison->totals[quantity], false);
        }
    putchar('\n');
}

static void print_table_head(enum quantity quantity)
{
    printf("## %s\n\n", quantity_names[quantity].title);
    print_headings("Phase", "------:", quantity == QUANTITY_TIME);
}

static void print_row(const struct phase_change *phase, enum quantity quantity)
{
    printf("| %5" PRId64 " |", phase->id);
    print_cells(quantity, &phase->changes[quantity], quantity == QUANTITY_TIME);
}

static void print_whole_table(const struct comparison *comparison, enum quantity quantity)
{
    print_table_head(quantity);
    for (size_t i = 0; i < comparison->count; i++)
        if (phase_in_both(&comparison->phases[i]))
            print_row(&comparison->phases[i], quantity);
    putchar('\n');
}

/* Losses come before gains, and the larger before the smaller. */
static bool matters_more(const struct change *a, const struct change *b)
{
    int64_t left = change_difference(a), right = change_difference(b);
    if ((left > 0) != (right > 0))
        return left > 0;
    return llabs(left) > llabs(right);
}

static void print_brief_table(const struct comparison *comparison, enum quantity quantity)
{
    const struct phase_change *top[BRIEF_ROWS + 1];
    size_t changed = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct change *change = &comparison->phases[i].changes[quantity];
        enum verdict verdict = change_verdict(change);
        if (verdict != VERDICT_FAST && verdict != VERDICT_SLOW)
            continue;
        size_t place = changed < BRIEF_ROWS ? changed : BRIEF_ROWS;
        for (; place > 0 && matters_more(change, &top[place - 1]->changes[quantity]); place--)
            top[place] = top[place - 1];
        top[place] = &comparison->phases[i];
        changed++;
    }
    if (changed == 0)
        return;
    print_table_head(quantity);
    for (size_t i = 0; i < changed && i < BRIEF_ROWS; i++)
        print_row(top[i], quantity);
    if (changed > BRIEF_ROWS)
        printf("\nAnd %zu more that changed.\n", changed - BRIEF_ROWS);
    putchar('\n');
}

static void list_phases(const struct comparison *comparison, enum mismatch mismatch, size_t most)
{
    static const char *const titles[MISMATCHES] = {
        [ONLY_IN_REF] = "Phases only in Ref: ",
        [ONLY_IN_CMP] = "Phases only in Cmp: ",
        [TRANSFERS_DIFFER] = "Phases whose transfer counts differ: ",
    };
    size_t count = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        if (!phase_has_mismatch(&comparison->phases[i], mismatch))
            continue;
        if (count < most)
            printf("%s%" PRId64, count ? ", " : titles[mismatch], comparison->phases[i].id);
        count++;
    }
    if (count > most)
        printf(" and %zu more", count - most);
    if (count)
        fputs("\n\n", stdout);
}

static void print_summary(const struct comparison *comparison)
{
    size_t count[VERDICTS] = {0};
    for (size_t i = 0; i < comparison->count; i++)
        for (enum quantity quantity = 0; quantity < PHASE_QUANTITIES; quantity++)
            count[change_verdict(&comparison->phases[i].changes[quantity])] +=
                phase_in_both(&comparison->phases[i]);
    printf(
        "Summary: %zu faster or smaller, %zu slower or larger, %zu the same, %zu with no verdict\n",
        count[VERDICT_FAST], count[VERDICT_SLOW], count[VERDICT_SAME], count[VERDICT_NONE]);
}

void comparison_print_markdown(const struct comparison *comparison, const struct gate *gate,
                               bool brief)
{
    print_gate(gate);
    print_totals(comparison);
    for (enum quantity quantity = 0; quantity < PHASE_QUANTITIES; quantity++) {
        if (brief)
            print_brief_table(comparison, quantity);
        else
            print_whole_table(comparison, quantity);
    }
    for (enum mismatch mismatch = 0; mismatch < MISMATCHES; mismatch++)
        list_phases(comparison, mismatch, brief ? BRIEF_IDS : SIZE_MAX);
    print_summary(comparison);
}
