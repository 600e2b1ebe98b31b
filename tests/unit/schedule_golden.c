/*
 * Cached rows are found by the scheduler's version, so it must change whenever they would.
 * tests/golden/README.md says what the snapshots are, and how to record their rows anew.
 */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/hash_parts.h"
#include "common/base/util.h"
#include "common/schedule/strategy/strategy.h"
#include "common/snapshot/reader.h"
#include "common/verify/verify.h"
#include "tests/support/phases.h"
#include "tests/support/suite.h"

static const struct {
    const char *name;
    struct schedule_options options;
} settings[] = {
    {"fast", {.effort = EFFORT_FAST}},
    {"default", {.effort = EFFORT_DEFAULT}},
    {"max", {.effort = EFFORT_MAX}},
    {"widths", {.effort = EFFORT_DEFAULT, .select_widths = true}},
    {"keep", {.effort = EFFORT_DEFAULT, .keep_transfers = true}},
    {"size", {.effort = EFFORT_DEFAULT, .objective = OBJECTIVE_SIZE}},
    {"untuned", {.effort = EFFORT_DEFAULT, .untuned = true}},
};

static const char *const variants[] = {"+fillers",    "+pairs",  "+pairs+copies",
                                       "+busy-pairs", "+narrow", "+pairs+copies+fillers"};

enum { LARGEST_AT_MAX = 1000 }; /* destinations; more would take seconds */

static const struct runner one_thread;
static struct error error;

static void describe(FILE *out, const struct phase *phase, const struct schedule_options *options)
{
    struct shape *shape = shape_create(phase, &one_thread, &error);
    struct plan *plan = shape ? plan_search(shape, options, &one_thread, &error) : NULL;
    struct row_table *table = plan ? plan_encode(plan, phase, &one_thread, &error) : NULL;
    ck_assert_msg(table && verify_table(phase, table, &one_thread, &error), "%s", error.message);
    fprintf(out, "%u %u %016llx %s\n", table->horizon, table->row_starts[table->tile_count],
            (unsigned long long)table_hash(table).low, plan_figures(plan)->strategy);
    table_release(table);
    plan_free(plan);
    shape_free(shape);
}

static void describe_snapshot(FILE *out, const char *path)
{
    struct phase_list list = {0};
    struct snapshot_options options = {.sink = phase_list_add, .context = &list};
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file && snapshot_read_file(file, &options, NULL, &error), "%s", error.message);
    fclose(file);
    const char *name = strrchr(path, '/') + 1;
    for (const struct listed_phase *item = list.items; item < list.items + list.count; item++) {
        for (size_t s = 0; s < COUNT_OF(settings); s++) {
            if (settings[s].options.effort == EFFORT_MAX &&
                item->phase->destination_count > LARGEST_AT_MAX)
                continue;
            fprintf(out, "%.*s %u %s ", (int)strcspn(name, "."), name, item->id, settings[s].name);
            describe(out, item->phase, &settings[s].options);
        }
    }
    phase_list_clear(&list);
}

/* Some numbers act only on phases too large for a test, so all are pinned as they are written. */
static void describe_tuning(FILE *out)
{
    char text[1 << 14] = {0}, *kept = text;
    FILE *header = fopen("common/schedule/tuning.h", "r");
    ck_assert(header && fread(text, 1, sizeof text - 1, header) && feof(header));
    fclose(header);
    for (const char *at = text; *at; at++) {
        if (at[0] == '/' && at[1] == '*')
            at = strstr(at, "*/") + 1;
        else if (!strchr(" \n\\", *at))
            *kept++ = *at;
    }
    fprintf(out, "tuning.h %016llx\n",
            (unsigned long long)hash_part(text, (size_t)(kept - text)).low);
}

/* From malloc. */
static char *describe_all(void)
{
    char *text = NULL;
    size_t size = 0;
    glob_t paths;
    FILE *out = open_memstream(&text, &size);
    ck_assert_int_eq(glob("tests/golden/*.json.zst", 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        describe_snapshot(out, paths.gl_pathv[i]);
    globfree(&paths);
    describe_tuning(out);
    fclose(out);
    return text;
}

static void assert_recorded(const char *text, FILE *record)
{
    char line[256];
    while (fgets(line, sizeof line, record)) {
        ck_assert_msg(!strncmp(text, line, strlen(line)),
                      "rows have changed: see tests/golden/README.md\nwas %snow %.*s", line,
                      (int)strcspn(text, "\n"), text);
        text += strlen(line);
    }
    ck_assert_msg(!*text, "not recorded: %.*s", (int)strcspn(text, "\n"), text);
}

static void assert_all_reached(const char *text)
{
    char word[STRATEGY_NAME_SIZE + 1];
    for (size_t i = 0; all_strategies[i]; i++) {
        snprintf(word, sizeof word, " %s", all_strategies[i]->name);
        ck_assert_msg(strstr(text, word), "no golden phase is won by%s", word);
    }
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        snprintf(word, sizeof word, "%s\n", variants[i]);
        ck_assert_msg(strstr(text, word), "no golden phase is won by %s", word);
    }
}

START_TEST(rows_change_only_with_the_scheduler_version)
{
    char path[64], *text = describe_all();
    snprintf(path, sizeof path, "tests/golden/version-%d.txt", SCHEDULER_VERSION);
    FILE *record = getenv("XSCHED_RECORD") ? fopen(path, "wx") : NULL;
    if (record) {
        fputs(text, record);
        fclose(record);
    }
    record = fopen(path, "r");
    ck_assert_msg(record, "there is no %s: see tests/golden/README.md", path);
    assert_recorded(text, record);
    assert_all_reached(text);
    fclose(record);
    free(text);
}
END_TEST

int main(void)
{
    return RUN_TESTS("golden rows", rows_change_only_with_the_scheduler_version);
}
