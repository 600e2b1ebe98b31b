#include "client/compare/saved_report.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/array.h"
#include "common/base/util.h"
#include "common/json/walk.h"

#define SPACE " \t\n"
#define BOM "\xef\xbb\xbf"

enum { KEY_CACHE = SAVED_FIGURES, KEY_ESTIMATE, PHASE_KEYS };
static const struct scan_key phase_keys[PHASE_KEYS] = {
    [SAVED_ID] = SCAN_KEY("phase"),
    [SAVED_HORIZON] = SCAN_KEY("horizonCycles"),
    [SAVED_ROW_WORDS] = SCAN_KEY("rowWords"),
    [SAVED_MIN_TIME] = SCAN_KEY("scheduleCodegenMinMs"),
    [SAVED_MEDIAN_TIME] = SCAN_KEY("scheduleCodegenMedianMs"),
    [SAVED_P95_TIME] = SCAN_KEY("scheduleCodegenP95Ms"),
    [SAVED_TRANSFERS] = SCAN_KEY("transfers"),
    [KEY_CACHE] = SCAN_KEY("cache"),
    [KEY_ESTIMATE] = SCAN_KEY("estimatedRowWords"),
};
enum { REQUIRED_FIGURES = (1U << SAVED_TRANSFERS) - 1 };

enum { KEY_PHASES = RUN_FIGURES, KEY_SNAPSHOT, RUN_KEYS };
static const struct scan_key run_keys[RUN_KEYS] = {
    [RUN_TILES] = SCAN_KEY("tiles"),
    [RUN_ITERATIONS] = SCAN_KEY("iterations"),
    [RUN_TABLE_BYTES] = SCAN_KEY("maximumTableBytes"),
    [RUN_PATCHED_BYTES] = SCAN_KEY("patchedTableBytes"),
    [KEY_PHASES] = SCAN_KEY("phases"),
    [KEY_SNAPSHOT] = SCAN_KEY("snapshot"),
};

#define ONLY_ESTIMATES "a --cost-only report has only estimates, and cannot be compared"

struct report_parser {
    struct saved_report *report;
    struct saved_phase phase; /* of JSON: the one that is open */
    int64_t promised_phases;  /* of text: by its first line; NO_FIGURE until then */
    bool has_json;            /* of text: some line looks like part of a JSON report */
    bool ended;               /* of text: its last line has come */
};

static bool parse_number(const char *key, const char *text, size_t size, int64_t *value,
                         struct error *error)
{
    bool is_time = strcmp(key + strlen(key) - 2, "Ms") == 0;
    char *end;
    double number = strtod(text, &end);
    if (size == 0 || end != text + size || !(number >= 0 && number <= UINT32_MAX) ||
        (!is_time && number != floor(number)))
        return error_set(error, ERROR_INPUT, "%s is not a %s", key,
                         is_time ? "time such as 12.345" : "whole number");
    *value = llround(is_time ? number * 1000 : number);
    return true;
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

/* The value of the last word KEY=VALUE, since a file's name comes first and may hold anything. */
static const char *find_value(const char *line, const char *key)
{
    const char *value = NULL;
    size_t size = strlen(key);
    for (const char *at = line; (at = strstr(at, key)); at += size)
        if ((at == line || strchr(SPACE, at[-1])) && at[size] == '=')
            value = at + size + 1;
    return value;
}

/* Leaves `value` alone if the line lacks the key. */
static bool parse_word(const char *line, const struct scan_key *key, int64_t *value,
                       struct error *error)
{
    const char *text = find_value(line, key->name);
    return !text || parse_number(key->name, text, strcspn(text, SPACE), value, error);
}

static bool parse_first_line(struct report_parser *parser, const char *line, struct error *error)
{
    struct saved_report *report = parser->report;
    if (parser->promised_phases != NO_FIGURE)
        return error_set(error, ERROR_INPUT, "a second report starts; a file must hold one run");
    const char *name = find_value(line, "snapshot"), *tiles = find_value(line, "tiles");
    if (name && tiles && name < tiles)
        snprintf(report->snapshot, sizeof report->snapshot, "%.*s",
                 (int)(tiles - strlen(" tiles=") - name), name);
    return parse_word(line, &run_keys[KEY_PHASES], &parser->promised_phases, error) &&
           parse_word(line, &run_keys[RUN_TILES], &report->figures[RUN_TILES], error) &&
           parse_word(line, &run_keys[RUN_ITERATIONS], &report->figures[RUN_ITERATIONS], error);
}

static bool parse_phase_line(struct report_parser *parser, const char *line, struct error *error)
{
    if (parser->promised_phases == NO_FIGURE)
        return error_set(error, ERROR_INPUT,
                         "the report is cut: no line with snapshot= comes before this phase");
    if (find_value(line, phase_keys[KEY_ESTIMATE].name))
        return error_set(error, ERROR_INPUT, ONLY_ESTIMATES);
    struct saved_phase phase;
    for (unsigned figure = 0; figure < SAVED_FIGURES; figure++) {
        phase.figures[figure] = NO_FIGURE;
        if (!parse_word(line, &phase_keys[figure], &phase.figures[figure], error))
            return false;
        if (phase.figures[figure] == NO_FIGURE && REQUIRED_FIGURES >> figure & 1)
            return error_set(error, ERROR_INPUT, "missing %s; is the line cut or wrapped?",
                             phase_keys[figure].name);
    }
    const char *cache = find_value(line, phase_keys[KEY_CACHE].name);
    parser->report->cached |= cache && strncmp(cache, "none", 4) != 0;
    parser->ended = false;
    return add_phase(parser->report, &phase, error);
}

/* A line that is none of a report's may be anything, as in a build log. */
static bool parse_line(struct report_parser *parser, const char *line, struct error *error)
{
    int64_t *figures = parser->report->figures;
    if (find_value(line, "phases") && find_value(line, "warmup"))
        return parse_first_line(parser, line, error);
    if (find_value(line, "horizonCycles") ||
        (find_value(line, "phase") && find_value(line, "destinations")))
        return parse_phase_line(parser, line, error);
    parser->has_json |= strstr(line, "\"horizonCycles\"") != NULL;
    parser->ended |= find_value(line, "totalMs") != NULL;
    return parse_word(line, &run_keys[RUN_TABLE_BYTES], &figures[RUN_TABLE_BYTES], error) &&
           parse_word(line, &run_keys[RUN_PATCHED_BYTES], &figures[RUN_PATCHED_BYTES], error);
}

static bool finish_text(const struct report_parser *parser, struct error *error)
{
    size_t count = parser->report->count;
    if (count == 0 && parser->has_json)
        return error_set(
            error, ERROR_INPUT,
            "other text comes before the JSON; a JSON report must be alone in its file");
    if (parser->promised_phases == NO_FIGURE || (count == 0 && parser->ended))
        return error_set(error, ERROR_INPUT,
                         "not a report: no line has a phase's horizonCycles. Save what submit "
                         "prints with --format lines or json");
    if ((int64_t)count < parser->promised_phases)
        return error_set(error, ERROR_INPUT,
                         "the report is cut: it has %zu of its %" PRId64 " phases", count,
                         parser->promised_phases);
    return parser->ended ||
           error_set(error, ERROR_INPUT, "the report is cut: its last line, totalMs, is missing");
}

static bool read_number(struct scan *scan, const struct scan_key *key, int64_t *value)
{
    scan_peek(scan);
    const char *start = scan->at;
    if (!scan_is_digit(*start))
        return scan_expected(scan, "a number", key->name);
    if (!scan_skip(scan))
        return false;
    if (!parse_number(key->name, start, (size_t)(scan->at - start), value, scan->error))
        scan->state = SCAN_FAILED;
    return scan->state == SCAN_OK;
}

static bool read_phase_member(void *context, struct scan *scan, unsigned key)
{
    struct report_parser *parser = context;
    if (key == KEY_ESTIMATE)
        return scan_fail(scan, ERROR_INPUT, ONLY_ESTIMATES);
    if (key != KEY_CACHE)
        return read_number(scan, &phase_keys[key], &parser->phase.figures[key]);
    char cache[8];
    if (!scan_string(scan, phase_keys[key].name, cache, sizeof cache))
        return false;
    parser->report->cached |= strcmp(cache, "none") != 0;
    return true;
}

static bool close_phase(void *context, struct scan *scan)
{
    struct report_parser *parser = context;
    return add_phase(parser->report, &parser->phase, scan->error);
}

static bool open_phase(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level phase = {phase_keys, PHASE_KEYS, REQUIRED_FIGURES,
                                            read_phase_member, close_phase};
    struct report_parser *parser = context;
    (void)key;
    parser->phase = (struct saved_phase){.figures[SAVED_TRANSFERS] = NO_FIGURE};
    return walk_enter(scan, &phase, "a phase");
}

static bool read_run_member(void *context, struct scan *scan, unsigned key)
{
    static const struct walk_level phases = {.value = open_phase};
    struct saved_report *report = ((struct report_parser *)context)->report;
    if (key == KEY_PHASES)
        return walk_enter(scan, &phases, run_keys[key].name);
    if (key == KEY_SNAPSHOT)
        return scan_string(scan, run_keys[key].name, report->snapshot, sizeof report->snapshot);
    return read_number(scan, &run_keys[key], &report->figures[key]);
}

/* As fgets(), but LF, CR LF and a bare CR all become LF. Gives the size, which is 0 at the end. */
static size_t read_line(FILE *file, char *line, size_t room)
{
    size_t size = 0;
    for (int c = 0; c != '\n' && size + 1 < room && (c = getc_unlocked(file)) != EOF;) {
        if (c == '\r' && (c = getc_unlocked(file)) != '\n') {
            ungetc(c, file);
            c = '\n';
        }
        line[size++] = (char)c;
    }
    line[size] = '\0';
    return size;
}

/* The first character that is not white space tells JSON from text. */
static bool read_lines(FILE *file, struct walk *walk, struct report_parser *parser,
                       struct error *error)
{
    char buffer[1 << 16], first = '\0';
    for (size_t number = 1, size; (size = read_line(file, buffer, sizeof buffer)); number++) {
        if (strlen(buffer) < size)
            return error_set(error, ERROR_INPUT, "line %zu: not UTF-8 text", number);
        const char *line = buffer;
        if (number == 1 && strncmp(line, BOM, strlen(BOM)) == 0)
            line += strlen(BOM);
        if (!first)
            first = line[strspn(line, SPACE)];
        if (!first || first == '{') {
            if (!walk_feed(walk, line, strlen(line), error))
                return false;
        } else if (!parse_line(parser, line, error)) {
            return error_prefix(error, "line %zu", number);
        }
    }
    if (ferror(file))
        return error_set(error, ERROR_SYSTEM, "%s", strerror(errno));
    return first == '{' ? walk_finish(walk, error) : finish_text(parser, error);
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
    static const struct walk_level root = {run_keys, RUN_KEYS, 1U << KEY_PHASES, read_run_member,
                                           NULL};
    bool is_stdin = strcmp(path, "-") == 0;
    *report = (struct saved_report){.name = is_stdin ? "standard input" : path};
    for (int figure = 0; figure < RUN_FIGURES; figure++)
        report->figures[figure] = NO_FIGURE;
    FILE *file = is_stdin ? stdin : fopen(path, "re");
    if (!file)
        return error_set(error, ERROR_SYSTEM, "%s: %s", path, strerror(errno));
    struct report_parser parser = {.report = report, .promised_phases = NO_FIGURE};
    struct walk *walk = walk_create(&root, &parser, JSON_MAX_DEPTH);
    bool ok = walk ? read_lines(file, walk, &parser, error) && sort_phases(report, error)
                   : error_no_memory(error);
    walk_free(walk);
    if (!is_stdin)
        fclose(file);
    return ok || error_prefix(error, "%s", report->name);
}
