/* xschedctl compare: two saved reports, side by side in Markdown. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/command.h"
#include "client/files/compare_input.h"
#include "common/base/util.h"

enum { REF, CMP, SIDES };
enum verdict { FAST, SLOW, SAME, NO_VERDICT, VERDICTS };
enum { FAIL_ON_SLOW = FLAG_LONG };

static const struct flag flags[] = {
    {FAIL_ON_SLOW, "fail-on-slow", NULL, "exit with status 1 if any figure is SLOW"},
    {0},
};

struct comparison {
    struct saved_report reports[SIDES];
    size_t verdicts[VERDICTS];
};

/* Steps through both reports in order of id. A side that lacks the phase has NULL. */
struct phase_pair {
    size_t next[SIDES];
    const int64_t *figures[SIDES];
};

static bool next_match(const struct comparison *comparison, struct phase_pair *match)
{
    int64_t ids[SIDES];
    for (int side = REF; side < SIDES; side++) {
        const struct saved_report *report = &comparison->reports[side];
        bool left = match->next[side] < report->count;
        match->figures[side] = left ? report->phases[match->next[side]].figures : NULL;
        ids[side] = left ? match->figures[side][SAVED_ID] : INT64_MAX;
    }
    for (int side = REF; side < SIDES; side++) {
        if (ids[side] > ids[!side])
            match->figures[side] = NULL;
        match->next[side] += match->figures[side] != NULL;
    }
    return match->figures[REF] || match->figures[CMP];
}

/* NAN for a single run. */
static double noise_of(const struct saved_report *report, const int64_t *figures)
{
    int64_t spread = figures[SAVED_P95_TIME] - figures[SAVED_MIN_TIME];
    bool single = report->iterations ? report->iterations == 1 : spread == 0;
    return single ? NAN : (double)spread / (double)max_i64(figures[SAVED_MEDIAN_TIME], 1);
}

static void print_percent(const char *sign, double ratio)
{
    char text[32] = "-";
    if (isfinite(ratio))
        snprintf(text, sizeof text, "%s%.2f%%", ratio > 0 ? sign : "", 100 * ratio);
    printf(" %9s |", text);
}

static void print_value(int64_t value, bool is_time, bool with_sign)
{
    char text[32];
    snprintf(text, sizeof text, "%s%.*f", with_sign && value > 0 ? "+" : "", is_time ? 3 : 0,
             (double)value / (is_time ? 1000 : 1));
    printf(" %10s |", text);
}

static enum verdict judge(double change, const double *noise)
{
    if (isnan(noise[REF]) || isnan(noise[CMP]))
        return NO_VERDICT;
    if (fabs(change) <= fmin(noise[REF], noise[CMP]))
        return SAME;
    return change < 0 ? FAST : SLOW;
}

static void print_row(struct comparison *comparison, const struct phase_pair *match,
                      enum saved_figure figure)
{
    static const char *const names[VERDICTS] = {"FAST", "SLOW", "SAME", "-"};
    bool is_time = figure == SAVED_MEDIAN_TIME;
    double noise[SIDES] = {0, 0};
    printf("| %5" PRId64 " |", match->figures[REF][SAVED_ID]);
    for (int side = REF; side < SIDES; side++) {
        print_value(match->figures[side][figure], is_time, false);
        if (is_time) {
            noise[side] = noise_of(&comparison->reports[side], match->figures[side]);
            print_percent("", noise[side]);
        }
    }
    int64_t reference = match->figures[REF][figure];
    int64_t difference = match->figures[CMP][figure] - reference;
    double change = difference == 0 ? 0
                    : reference     ? (double)difference / (double)reference
                                    : INFINITY;
    enum verdict verdict = judge(change, noise);
    comparison->verdicts[verdict]++;
    print_value(difference, is_time, true);
    print_percent("+", change);
    printf(" %-6s |\n", names[verdict]);
}

static void print_table(struct comparison *comparison, const char *title, enum saved_figure figure)
{
    printf(
        "## %s\n\n%s", title,
        figure == SAVED_MEDIAN_TIME
            ? "| Phase |        Ref | Ref Noise |        Cmp | Cmp Noise |       Diff |     %Diff "
              "| Status |\n"
              "|------:|-----------:|----------:|-----------:|----------:|-----------:|----------:"
              "|--------|\n"
            : "| Phase |        Ref |        Cmp |       Diff |     %Diff | Status |\n"
              "|------:|-----------:|-----------:|-----------:|----------:|--------|\n");
    for (struct phase_pair match = {0}; next_match(comparison, &match);)
        if (match.figures[REF] && match.figures[CMP])
            print_row(comparison, &match, figure);
    putchar('\n');
}

static bool only_in_ref(const struct phase_pair *match)
{
    return !match->figures[CMP];
}

static bool only_in_cmp(const struct phase_pair *match)
{
    return !match->figures[REF];
}

static bool transfers_differ(const struct phase_pair *match)
{
    if (!match->figures[REF] || !match->figures[CMP])
        return false;
    int64_t ref = match->figures[REF][SAVED_TRANSFERS], cmp = match->figures[CMP][SAVED_TRANSFERS];
    return ref >= 0 && cmp >= 0 && ref != cmp;
}

static void list_phases(const struct comparison *comparison, const char *title,
                        bool (*belongs)(const struct phase_pair *match))
{
    bool any = false;
    for (struct phase_pair match = {0}; next_match(comparison, &match);)
        if (belongs(&match)) {
            printf("%s%" PRId64, any ? ", " : title,
                   match.figures[match.figures[REF] ? REF : CMP][SAVED_ID]);
            any = true;
        }
    if (any)
        fputs("\n\n", stdout);
}

static void print_comparison(struct comparison *comparison)
{
    print_table(comparison, "Horizon (cycles)", SAVED_HORIZON);
    print_table(comparison, "Row words", SAVED_ROW_WORDS);
    print_table(comparison, "Time (ms)", SAVED_MEDIAN_TIME);
    list_phases(comparison, "Phases only in Ref: ", only_in_ref);
    list_phases(comparison, "Phases only in Cmp: ", only_in_cmp);
    list_phases(comparison, "Phases whose transfer counts differ: ", transfers_differ);
    const size_t *count = comparison->verdicts;
    printf(
        "Summary: %zu faster or smaller, %zu slower or larger, %zu the same, %zu with no verdict\n",
        count[FAST], count[SLOW], count[SAME], count[NO_VERDICT]);
}

static enum exit_status run(struct invocation *call)
{
    bool fail_on_slow = false;
    while (next_flag(call) != FLAG_END)
        fail_on_slow = true;
    if (strcmp(call->operands[REF], "-") == 0 && strcmp(call->operands[CMP], "-") == 0)
        usage_error(call, "only one report can come from standard input");

    struct comparison comparison = {0};
    struct error error;
    bool ok = saved_report_read(call->operands[REF], &comparison.reports[REF], &error) &&
              saved_report_read(call->operands[CMP], &comparison.reports[CMP], &error);
    if (ok)
        print_comparison(&comparison);
    free(comparison.reports[REF].phases);
    free(comparison.reports[CMP].phases);
    if (!ok)
        return command_fail(&error);
    return fail_on_slow && comparison.verdicts[SLOW] ? EXIT_FAILED : EXIT_DONE;
}

const struct command compare_command = {
    .name = "compare",
    .operands = "REF CMP",
    .operand_count = 2,
    .summary = "compare two saved reports, phase by phase",
    .flags = flags,
    .notes = "A report is what submit printed, as text or JSON, or a log of ipu-stack's bench.\n"
             "A time gets a verdict only when both were run with --iterations 2 or more.",
    .run = run,
};
