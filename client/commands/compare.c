/* xschedctl compare: two saved reports side by side, and a gate on what has grown. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/command.h"
#include "client/compare/print.h"

enum { FLAG_FAIL_ON = FLAG_LONG, FLAG_FAIL_ON_SLOW, FLAG_BRIEF, FLAG_JSON };

static const struct flag flags[] = {
    {FLAG_FAIL_ON, "fail-on", "METRIC[:TOLERANCE]", "exit with status 1 if it grew; repeatable"},
    {FLAG_FAIL_ON_SLOW, "fail-on-slow", NULL, "likewise for any other figure that is SLOW"},
    {FLAG_BRIEF, "brief", NULL, "list only what changed most: for a PR's comment"},
    {FLAG_JSON, "json", NULL, "print one JSON object, not Markdown"},
    {0},
};

struct compare_flags {
    struct gate gate;
    bool brief, json;
};

static void read_flags(struct compare_flags *compare, struct invocation *call)
{
    for (int id; (id = next_flag(call)) != FLAG_END;) {
        struct error error;
        if (id == FLAG_FAIL_ON && !gate_add_rule(&compare->gate, call->value, &error))
            usage_error(call, "--fail-on: %s", error.message);
        compare->gate.fail_on_slow |= id == FLAG_FAIL_ON_SLOW;
        compare->brief |= id == FLAG_BRIEF;
        compare->json |= id == FLAG_JSON;
    }
    if (compare->brief && compare->json)
        usage_error(call, "--brief is Markdown, so it does not go with --json");
    if (strcmp(call->operands[REF], "-") == 0 && strcmp(call->operands[CMP], "-") == 0)
        usage_error(call, "only one report can come from standard input");
}

static bool print(const struct comparison *comparison, const struct compare_flags *compare,
                  struct error *error)
{
    if (compare->json)
        return comparison_print_json(comparison, &compare->gate, error);
    comparison_print_markdown(comparison, &compare->gate, compare->brief);
    return true;
}

/* In CI, stdout often goes to a file, and only stderr to the log. */
static bool check_passed(const struct gate *gate, struct error *error)
{
    if (gate->breach_count == 0)
        return true;
    char first[160];
    breach_describe(&gate->breaches[0], first, sizeof first);
    fflush(stdout);
    if (gate->breach_count == 1)
        return error_set(error, ERROR_INPUT, "%s: %s", gate->breaches[0].rule, first);
    return error_set(error, ERROR_INPUT, "%s: %s, and %zu more failed", gate->breaches[0].rule,
                     first, gate->breach_count - 1);
}

static enum exit_status run(struct invocation *call)
{
    struct compare_flags compare = {0};
    read_flags(&compare, call);
    struct comparison comparison;
    struct error error;
    bool passed = comparison_read(&comparison, call->operands[REF], call->operands[CMP], &error) &&
                  gate_judge(&compare.gate, &comparison, &error) &&
                  print(&comparison, &compare, &error) && check_passed(&compare.gate, &error);
    free(compare.gate.breaches);
    comparison_free(&comparison);
    return passed ? EXIT_DONE : command_fail(&error);
}

const struct command compare_command = {
    .name = "compare",
    .operands = "REF CMP",
    .operand_count = 2,
    .summary = "compare two saved reports, and fail if a figure grew",
    .flags = flags,
    .notes = "A report is what submit printed, as lines or JSON, or a log of ipu-stack's bench.\n"
             "METRIC is the program's cycles, words, table-bytes or time; phase-cycles,\n"
             "phase-words and phase-time judge each phase. TOLERANCE is a share or an amount,\n"
             "as in cycles:0.5% or table-bytes:256.",
    .run = run,
};
