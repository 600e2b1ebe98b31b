/* `status --by`: the rates and means are worked out here, from counts. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/status/status.h"
#include "common/base/util.h"
#include "proto/label_tally.h"

static double seconds(uint64_t microseconds)
{
    return (double)microseconds / 1e6;
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static json_t *line_as_json(const struct label_tally *tally)
{
    return json_pack(
        "{sI sI sf sf sf sf sI sI so}", "jobs", (json_int_t)tally->jobs, "passed",
        (json_int_t)tally->passed, "passRate", share(tally->passed, tally->jobs), "totalMs",
        1000 * seconds(tally->total_us), "meanMs", share(tally->total_us, tally->jobs) / 1000,
        "longestMs", 1000 * seconds(tally->longest_us), "hits", (json_int_t)tally->hits, "lookUps",
        (json_int_t)tally->look_ups, "hitRate",
        tally->look_ups ? json_real(share(tally->hits, tally->look_ups)) : json_null());
}

static void print_json(json_t *values, const char *key)
{
    json_t *lines = json_object();
    for (void *i = json_object_iter(values); i; i = json_object_iter_next(values, i)) {
        struct label_tally tally = label_tally_from_json(json_object_iter_value(i));
        json_object_set_new(lines, json_object_iter_key(i), line_as_json(&tally));
    }
    json_t *all = json_pack("{ss so}", "by", key, "values", lines);
    json_dumpf(all, stdout, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_REAL_PRECISION(12));
    putchar('\n');
    json_decref(all);
}

static void print_line(const char *value, int width, struct label_tally tally)
{
    printf("%*s %7ju %6.1f%% %10.3f s %8.3f s %8.3f s", width - status_print_name(value), "",
           (uintmax_t)tally.jobs, 100 * share(tally.passed, tally.jobs), seconds(tally.total_us),
           share(tally.total_us, tally.jobs) / 1e6, seconds(tally.longest_us));
    if (tally.look_ups)
        printf("  %7.1f%% (%ju/%ju)\n", 100 * share(tally.hits, tally.look_ups),
               (uintmax_t)tally.hits, (uintmax_t)tally.look_ups);
    else
        printf("  %8s (0/0)\n", "-");
}

/* The value that sorts next after `last`, or first if that is NULL. There are few. */
static const char *next_value(json_t *values, const char *last)
{
    const char *next = NULL;
    for (void *i = json_object_iter(values); i; i = json_object_iter_next(values, i)) {
        const char *value = json_object_iter_key(i);
        if ((!last || strverscmp(value, last) > 0) && (!next || strverscmp(value, next) < 0))
            next = value;
    }
    return next;
}

void status_print_labels(json_t *values, const char *key, bool as_json)
{
    if (as_json) {
        print_json(values, key);
        return;
    }
    int width = (int)strlen(key);
    for (void *i = json_object_iter(values); i; i = json_object_iter_next(values, i))
        width = max_i32(width, (int32_t)strlen(json_object_iter_key(i)));
    printf("%-*s %7s %7s %12s %10s %10s  %8s\n", width, key, "jobs", "passed", "total", "mean",
           "longest", "hit rate");
    for (const char *value = NULL; (value = next_value(values, value));)
        print_line(value, width, label_tally_from_json(json_object_get(values, value)));
}
