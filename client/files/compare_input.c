#include "client/files/compare_input.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/array.h"
#include "common/base/util.h"
#include "common/json/walk.h"

#define SPACE " \t\r\n"
#define BOM "\xef\xbb\xbf"

static const struct scan_key figure_keys[SAVED_FIGURES] = {
    [SAVED_ID] = SCAN_KEY("phase"),
    [SAVED_HORIZON] = SCAN_KEY("horizonCycles"),
    [SAVED_ROW_WORDS] = SCAN_KEY("rowWords"),
    [SAVED_MIN_TIME] = SCAN_KEY("scheduleCodegenMinMs"),
    [SAVED_MEDIAN_TIME] = SCAN_KEY("scheduleCodegenMedianMs"),
    [SAVED_P95_TIME] = SCAN_KEY("scheduleCodegenP95Ms"),
    [SAVED_TRANSFERS] = SCAN_KEY("transfers"),
};

enum { REQUIRED_FIGURES = (1U << SAVED_TRANSFERS) - 1 };

struct parser {
    struct saved_report *report;
    struct saved_phase phase;
};

static bool parse_number(const char *key, const char *text, size_t size, bool is_time,
                         int64_t *value, struct error *error)
{
    char *end;
    double number = strtod(text, &end);
    if (size == 0 || end != text + size || !(number >= 0 && number <= UINT32_MAX) ||
        (!is_time && number != floor(number)))
        return error_set(error, ERROR_INPUT, "%s is not a %s", key,
                         is_time ? "time such as 12.345" : "whole number");
    *value = llround(is_time ? number * 1000 : number);
    return true;
}

static bool parse_figure(struct saved_phase *phase, unsigned figure, const char *text, size_t size,
                         struct error *error)
{
    bool is_time = figure >= SAVED_MIN_TIME && figure <= SAVED_P95_TIME;
    return parse_number(figure_keys[figure].name, text, size, is_time, &phase->figures[figure],
                        error);
}

static bool add_phase(struct saved_report *report, const struct saved_phase *phase,
                      struct error *error)
{
    const int64_t *figures = phase->figures;
    if (figures[SAVED_MIN_TIME] > figures[SAVED_MEDIAN_TIME] ||
        figures[SAVED_MEDIAN_TIME] > figures[SAVED_P95_TIME])
        return error_set(error, ERROR_INPUT,
                         "phase %" PRId64 ": the Min, Median and P95 times are not in that order",
                         figures[SAVED_ID]);
    if (!ARRAY_RESERVE(report->phases, report->room, report->count + 1))
        return error_no_memory(error);
    report->phases[report->count++] = *phase;
    return true;
}

/* The value of the word KEY=VALUE, or NULL. */
static const char *find_value(const char *line, const char *key)
{
    size_t size = strlen(key);
    for (const char *at = line; (at = strstr(at, key)); at += size)
        if ((at == line || strchr(SPACE, at[-1])) && at[size] == '=')
            return at + size + 1;
    return NULL;
}

/* A line that is not a report's first or a phase's result may be anything, as in a build log. */
static bool parse_line(struct saved_report *report, const char *line, struct error *error)
{
    const char *text = find_value(line, "iterations");
    if (text && find_value(line, "warmup")) {
        int64_t iterations = 0;
        bool ok = parse_number("iterations", text, strcspn(text, SPACE), false, &iterations, error);
        report->iterations = (uint32_t)iterations;
        return ok;
    }
    if (!find_value(line, "horizonCycles") && !find_value(line, "destinations"))
        return true;
    struct saved_phase phase = {.figures[SAVED_TRANSFERS] = -1};
    for (unsigned figure = 0; figure < SAVED_FIGURES; figure++) {
        text = find_value(line, figure_keys[figure].name);
        if (!text && REQUIRED_FIGURES >> figure & 1)
            return error_set(error, ERROR_INPUT, "missing %s; is the line cut or wrapped?",
                             figure_keys[figure].name);
        if (text && !parse_figure(&phase, figure, text, strcspn(text, SPACE), error))
            return false;
    }
    return add_phase(report, &phase, error);
}

static bool read_figure(void *context, struct scan *scan, unsigned key)
{
    struct parser *parser = context;
    scan_peek(scan);
    const char *start = scan->at;
    if (!scan_is_digit(*start))
        return scan_expected(scan, "a number", figure_keys[key].name);
    if (!scan_skip(scan))
        return false;
    if (!parse_figure(&parser->phase, key, start, (size_t)(scan->at - start), scan->error))
        scan->state = SCAN_FAILED;
    return scan->state == SCAN_OK;
}

static bool close_phase(void *context, struct scan *scan)
{
    struct parser *parser = context;
    return add_phase(parser->report, &parser->phase, scan->error);
}

static bool open_phase(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level phase = {figure_keys, SAVED_FIGURES, REQUIRED_FIGURES,
                                            read_figure, close_phase};
    (void)key;
    ((struct parser *)context)->phase = (struct saved_phase){.figures[SAVED_TRANSFERS] = -1};
    return walk_enter(scan, &phase, "a phase");
}

enum { PHASES, ITERATIONS };
static const struct scan_key report_keys[] = {SCAN_KEY("phases"), SCAN_KEY("iterations")};

static bool read_report_member(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level phases = {.value = open_phase};
    struct parser *parser = context;
    return key == PHASES ? walk_enter(scan, &phases, "phases")
                         : scan_u32(scan, "iterations", &parser->report->iterations);
}

/* The first character that is not white space tells JSON from text. */
static bool read_lines(FILE *file, struct walk *walk, struct saved_report *report,
                       struct error *error)
{
    char buffer[1 << 16], first = '\0';
    for (size_t number = 1; fgets(buffer, sizeof buffer, file); number++) {
        const char *line = buffer + (number == 1 && strncmp(buffer, BOM, 3) == 0 ? 3 : 0);
        if (!strchr(buffer, '\n') && strlen(buffer) + 1 < sizeof buffer && !feof(file))
            return error_set(error, ERROR_INPUT, "line %zu: not UTF-8 text", number);
        if (!first)
            first = line[strspn(line, SPACE)];
        if (!first || first == '{') {
            if (!walk_feed(walk, line, strlen(line), error))
                return false;
        } else if (!parse_line(report, line, error)) {
            return error_prefix(error, "line %zu", number);
        }
    }
    if (ferror(file))
        return error_set(error, ERROR_SYSTEM, "%s", strerror(errno));
    if (first == '{')
        return walk_finish(walk, error);
    return report->count > 0 ||
           error_set(error, ERROR_INPUT, "not a report: no line has a phase's horizonCycles");
}

static int by_id(const void *a, const void *b)
{
    const struct saved_phase *left = a, *right = b;
    return (left->figures[SAVED_ID] > right->figures[SAVED_ID]) -
           (left->figures[SAVED_ID] < right->figures[SAVED_ID]);
}

static bool sort_phases(struct saved_report *report, struct error *error)
{
    if (report->count > 1)
        qsort(report->phases, report->count, sizeof *report->phases, by_id);
    for (size_t i = 1; i < report->count; i++)
        if (by_id(&report->phases[i - 1], &report->phases[i]) == 0)
            return error_set(error, ERROR_INPUT,
                             "phase %" PRId64 " is there twice; a file must hold one run",
                             report->phases[i].figures[SAVED_ID]);
    return true;
}

bool saved_report_read(const char *path, struct saved_report *report, struct error *error)
{
    static const struct walk_level root = {report_keys, COUNT_OF(report_keys), 1U << PHASES,
                                           read_report_member, NULL};
    *report = (struct saved_report){0};
    bool is_stdin = strcmp(path, "-") == 0;
    FILE *file = is_stdin ? stdin : fopen(path, "re");
    if (!file)
        return error_set(error, ERROR_SYSTEM, "%s: %s", path, strerror(errno));
    struct parser parser = {.report = report};
    struct walk *walk = walk_create(&root, &parser, JSON_MAX_DEPTH);
    bool ok = walk ? read_lines(file, walk, report, error) && sort_phases(report, error)
                   : error_no_memory(error);
    walk_free(walk);
    if (!is_stdin)
        fclose(file);
    return ok || error_prefix(error, "%s", is_stdin ? "standard input" : path);
}
