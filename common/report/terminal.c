/*
 * Every row of the table is a sum of phases: one phase, those that are folded away, or all. Each
 * column is as wide as its widest cell, and the first, with the labels, gets what is left.
 */
#include "common/report/terminal.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/report/text.h"
#include "common/report/totals.h"

enum { SCREEN_WIDTH = 80, GAP = 2, LEAST_NAME_WIDTH = 10 };
enum { MAX_LISTED = 20, LISTED_WHEN_FOLDED = 15 };
enum { FAR_FROM_BOUND = 5 }; /* percent */

#define BOLD "1"
#define FAINT "2"
#define YELLOW "33"

struct screen_row {
    char name[2 * PHASE_LABEL_SIZE];
    struct short_text source;
    struct phase_totals totals;
    const char *style; /* or NULL */
};

struct screen_column {
    const char *title;
    unsigned goals; /* the bits of enum job_goal in which it shows */
    struct short_text (*cell)(const struct screen_row *row);
};

static struct short_text transfers(const struct screen_row *row)
{
    return text_count(row->totals.transfers);
}

static struct short_text cycles(const struct screen_row *row)
{
    return text_count(row->totals.horizon);
}

static double percent_over_bound(const struct phase_totals *totals)
{
    if (totals->lower_bound == 0 || totals->horizon <= totals->lower_bound)
        return 0;
    return 100 * (double)(totals->horizon - totals->lower_bound) / (double)totals->lower_bound;
}

static struct short_text over_bound(const struct screen_row *row)
{
    double percent = percent_over_bound(&row->totals);
    if (percent > 0 && percent < 0.05)
        return text_format("<0.1%%");
    return text_format("%.*f%%", percent > 0, percent);
}

static struct short_text largest_row(const struct screen_row *row)
{
    return text_format("%s B", text_count(row->totals.row_bytes).bytes);
}

static struct short_text estimated_words(const struct screen_row *row)
{
    return text_count(row->totals.estimated_row_words);
}

static struct short_text estimated_row(const struct screen_row *row)
{
    return text_format("%s B", text_count(row->totals.estimated_row_bytes).bytes);
}

static struct short_text source(const struct screen_row *row)
{
    return row->source;
}

static const struct screen_column columns[] = {
    {"Transfers", GOAL_ROWS | GOAL_COST, transfers},
    {"Cycles", GOAL_ROWS | GOAL_COST, cycles},
    {"Over bound", GOAL_ROWS | GOAL_COST, over_bound},
    {"Largest row", GOAL_ROWS, largest_row},
    {"Row words", GOAL_COST, estimated_words},
    {"Largest row", GOAL_FOOTPRINT, estimated_row},
    {"From", GOAL_ROWS, source},
};

struct screen {
    FILE *out;
    const struct report_request *request;
    const struct job_outcome *outcome;
    enum job_goal goal;
    bool timed; /* every phase was computed, so the last column gives its time instead */

    struct screen_row rows[MAX_LISTED + 1];
    size_t row_count;
    int name_width, widths[COUNT_OF(columns)]; /* 0 for a column that does not show */
};

static struct short_text describe_source(const struct job_outcome *outcome, uint32_t index)
{
    const struct phase_figures *figures = &outcome->phases[index].figures;
    if (figures->reuse == REUSE_NONE)
        return text_format("computed");
    if (figures->origin == ORIGIN_REMOTE)
        return text_format("remote");
    if (figures->reuse == REUSE_PLAN)
        return text_format("cached plan");
    for (uint32_t i = 0; figures->origin == ORIGIN_NONE && i < index; i++)
        if (hash_equal(outcome->phases[i].figures.solution.table, figures->solution.table))
            return text_format("phase %u", outcome->phases[i].figures.id);
    return text_format(figures->origin == ORIGIN_NONE ? "another job" : "cache");
}

static void list_phase(struct screen *screen, uint32_t index)
{
    const struct phase_figures *figures = &screen->outcome->phases[index].figures;
    struct screen_row *row = &screen->rows[screen->row_count++];
    struct short_text repeat = {0};
    if (figures->repeat_iterations > 1)
        repeat = text_format(" (x%u)", figures->repeat_iterations);
    snprintf(row->name, sizeof row->name, "%u%.16s%s%s", figures->id, repeat.bytes,
             figures->label[0] ? " " : "", figures->label);
    row->source = describe_source(screen->outcome, index);
    totals_add(&row->totals, figures);
}

/* Of equally costly phases, the earlier ranks higher. So no two ranks are equal, and none is 0. */
static uint64_t cost_rank(const struct screen *screen, uint32_t index)
{
    const struct phase_figures *figures = &screen->outcome->phases[index].figures;
    uint64_t cost =
        screen->goal == GOAL_FOOTPRINT ? figures->estimated_row_bytes : figures->solution.horizon;
    return cost << 32 | (UINT32_MAX - index);
}

static uint64_t least_listed_rank(const struct screen *screen)
{
    uint32_t count = screen->outcome->figures.phase_count;
    if (count <= MAX_LISTED)
        return 0;
    uint64_t least = UINT64_MAX;
    for (int listed = 0; listed < LISTED_WHEN_FOLDED; listed++) {
        uint64_t next = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint64_t rank = cost_rank(screen, i);
            if (rank < least && rank > next)
                next = rank;
        }
        least = next;
    }
    return least;
}

static void list_rows(struct screen *screen)
{
    struct screen_row rest = {.style = FAINT};
    uint64_t least = least_listed_rank(screen);
    for (uint32_t i = 0; i < screen->outcome->figures.phase_count; i++) {
        if (cost_rank(screen, i) >= least)
            list_phase(screen, i);
        else
            totals_add(&rest.totals, &screen->outcome->phases[i].figures);
    }
    snprintf(rest.name, sizeof rest.name, "%.32s others", text_count(rest.totals.phases).bytes);
    if (rest.totals.phases)
        screen->rows[screen->row_count++] = rest;
    screen->rows[screen->row_count++] =
        (struct screen_row){.name = "Total", .totals = totals_of(screen->outcome), .style = BOLD};
    for (size_t i = 0; screen->timed && i < screen->row_count; i++)
        screen->rows[i].source =
            text_format("%.3f ms", (double)screen->rows[i].totals.codegen_ns / NS_PER_MS);
}

static const char *column_title(const struct screen *screen, size_t column)
{
    return columns[column].cell == source && screen->timed ? "Median time" : columns[column].title;
}

static void fit_columns(struct screen *screen)
{
    int left = SCREEN_WIDTH;
    for (size_t column = 0; column < COUNT_OF(columns); column++) {
        if (!(columns[column].goals & screen->goal))
            continue;
        int width = (int)strlen(column_title(screen, column));
        for (size_t i = 0; i < screen->row_count; i++)
            width = max_i32(width, columns[column].cell(&screen->rows[i]).width);
        screen->widths[column] = width;
        left -= GAP + width;
    }
    left = max_i32(left, LEAST_NAME_WIDTH);
    for (size_t i = 0; i < screen->row_count; i++)
        screen->name_width =
            max_i32(screen->name_width, text_clip(screen->rows[i].name, left).width);
}

static void write_styled(const struct screen *screen, const char *style, const char *text)
{
    if (style && screen->request->colour)
        fprintf(screen->out, "\033[%sm%s\033[0m", style, text);
    else
        fputs(text, screen->out);
}

static const char *cell_style(const struct screen_row *row, size_t column)
{
    if (columns[column].cell == over_bound && percent_over_bound(&row->totals) > FAR_FROM_BOUND)
        return YELLOW;
    return row->style;
}

/* The row of titles has no figures. Numbers go to the right, and words to the left. */
static void write_row(const struct screen *screen, const struct screen_row *row, bool titles)
{
    struct short_text name = text_clip(row->name, screen->name_width);
    write_styled(screen, row->style, name.bytes);
    int padding = screen->name_width - name.width;
    for (size_t column = 0; column < COUNT_OF(columns); column++) {
        if (!screen->widths[column])
            continue;
        struct short_text cell =
            titles ? text_format("%s", column_title(screen, column)) : columns[column].cell(row);
        if (columns[column].cell != source || screen->timed)
            padding += screen->widths[column] - cell.width;
        if (cell.width) {
            fprintf(screen->out, "%*s", GAP + padding, "");
            write_styled(screen, cell_style(row, column), cell.bytes);
        }
        padding = 0;
    }
    putc('\n', screen->out);
}

static void write_heading(const struct screen *screen)
{
    const struct job_figures *figures = &screen->outcome->figures;
    struct short_text rest =
        text_format(": %s phase%s on %s tile%s", text_count(figures->phase_count).bytes,
                    figures->phase_count == 1 ? "" : "s", text_count(figures->tile_count).bytes,
                    figures->tile_count == 1 ? "" : "s");
    const char *name = screen->request->snapshot;
    if (strcmp(name, "-") == 0)
        name = "standard input";
    else if ((int)strlen(name) > SCREEN_WIDTH - rest.width)
        name = basename(name);
    write_styled(screen, BOLD, text_clip(name, SCREEN_WIDTH - rest.width).bytes);
    fprintf(screen->out, "%s\n\n", rest.bytes);
}

static void write_notes(const struct screen *screen)
{
    const struct job_outcome *outcome = screen->outcome;
    if (outcome->figures.phase_count > MAX_LISTED)
        fprintf(screen->out, "These are the %d costliest phases; --format lines lists them all.\n",
                LISTED_WHEN_FOLDED);
    bool repeats = false;
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++)
        repeats |= outcome->phases[i].figures.repeat_iterations > 1;
    if (repeats && screen->goal != GOAL_FOOTPRINT)
        fputs("A Repeat phase, marked (xN), runs N times and counts once in the total.\n",
              screen->out);
}

static void write_table_bytes(const struct screen *screen)
{
    const struct job_figures *figures = &screen->outcome->figures;
    uint64_t budget = screen->request->table_budget, bytes = figures->estimated_table_bytes;
    struct short_text place = text_format("the fullest tile");
    if (screen->goal == GOAL_ROWS) {
        bytes = figures->patched_table_bytes;
        place = text_format("tile %u, the fullest", (unsigned)figures->fullest_tile);
    }
    struct short_text limit = budget % 1024 ? text_format("%s B", text_count(budget).bytes)
                                            : text_format("%s KiB", text_count(budget >> 10).bytes);
    struct short_text line =
        text_format("Table: %s bytes on %s (%.1f%% of %s).", text_count(bytes).bytes, place.bytes,
                    100 * (double)bytes / (double)budget, limit.bytes);
    write_styled(screen, bytes > budget ? YELLOW : NULL, line.bytes);
    putc('\n', screen->out);
}

static void write_time(const struct screen *screen)
{
    double seconds = (double)(clock_ns() - screen->request->start_ns) / 1e9;
    struct short_text time =
        seconds < 1 ? text_format("%.0f ms", 1000 * seconds) : text_format("%.2f s", seconds);
    if (screen->goal == GOAL_ROWS)
        fprintf(screen->out, "All rows verified. Done in %s.", time.bytes);
    else
        fprintf(screen->out, "These are estimates: no rows were made. Done in %s.", time.bytes);
}

void terminal_write(FILE *out, const struct report_request *request,
                    const struct job_outcome *outcome)
{
    const struct job_options *options = request->options;
    struct screen screen = {
        .out = out,
        .request = request,
        .outcome = outcome,
        .goal = job_options_goal(options),
        .timed = job_options_timed(options),
    };
    list_rows(&screen);
    fit_columns(&screen);
    write_heading(&screen);
    write_row(&screen, &(struct screen_row){.name = "Phase", .style = FAINT}, true);
    for (size_t i = 0; i < screen.row_count; i++)
        write_row(&screen, &screen.rows[i], false);
    putc('\n', out);
    write_notes(&screen);
    if (screen.goal != GOAL_COST)
        write_table_bytes(&screen);
    write_time(&screen);
}
