#include "common/report/lines.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/inspect/dump.h"
#include "common/inspect/slack.h"
#include "common/job/figures.h"
#include "common/report/emitter.h"
#include "common/report/terminal.h"
#include "common/report/totals.h"
#include "common/report/trace.h"

/* A text line stands alone, so it says again what its JSON object has said. */
static void emit_phase_again(struct emitter *emitter, uint32_t id)
{
    if (!emitter->json)
        emit_number(emitter, "phase", id);
}

static void emit_heading(struct emitter *emitter, const struct report_request *request,
                         const struct job_figures *figures)
{
    emit_text(emitter, "snapshot", request->snapshot);
    emit_number(emitter, "tiles", figures->tile_count);
    if (!emitter->json)
        emit_number(emitter, "phases", figures->phase_count);
    emit_number(emitter, "warmup", request->options->warmup);
    emit_number(emitter, "iterations", max_u32(request->options->iterations, 1));
    emit_boolean(emitter, "repeatAware", !request->options->first_iteration_only);
    emit_line_end(emitter);
}

static void emit_port(struct emitter *emitter, uint32_t id, const struct port_slack *port)
{
    emit_open(emitter, NULL, '{');
    emit_line_title(emitter, "slack");
    emit_phase_again(emitter, id);
    emit_number(emitter, "tile", port->tile);
    emit_text(emitter, "port", port->port);
    emit_number(emitter, "end", port->end);
    emit_number(emitter, "payloadCycles", port->payload_cycles);
    emit_number(emitter, "transfers", port->transfers);
    emit_number(emitter, "internalGapCycles", port->internal_gap_cycles);
    emit_number(emitter, "largestGap", port->largest_gap);
    emit_number(emitter, "addressDiscontinuities", port->address_discontinuities);
    emit_line_end(emitter);
    emit_close(emitter, '}');
}

static bool emit_slack(struct emitter *emitter, const struct phase_result *result,
                       struct error *error)
{
    struct slack slack;
    if (!slack_measure(result->table, &slack, error))
        return false;
    emit_open(emitter, "slack", '[');
    for (uint32_t i = 0; i < slack.count; i++)
        emit_port(emitter, result->figures.id, &slack.ports[i]);
    emit_close(emitter, ']');
    return true;
}

static bool emit_dump(struct emitter *emitter, const struct phase_result *result, uint32_t tile,
                      struct error *error)
{
    char *text = NULL;
    size_t size;
    FILE *out = emitter->json ? open_memstream(&text, &size) : emitter->out;
    if (!out)
        return error_no_memory(error);
    bool done = dump_tile(out, result->figures.id, result->phase, result->table, tile, error);
    if (!emitter->json)
        return done;
    done = (fclose(out) == 0 || error_no_memory(error)) && done;
    emit_open(emitter, "dump", '[');
    for (char *rest = text, *line; done && (line = strsep(&rest, "\n")) && rest;)
        emit_text(emitter, NULL, line);
    emit_close(emitter, ']');
    free(text);
    return done;
}

/* Those figures of a table that the job's goal knows, and the goals in `without` do not. */
static void emit_figures(struct emitter *emitter, const struct figure *table, const void *figures,
                         enum job_goal goal, unsigned without)
{
    for (const struct figure *figure = table; figure->goals; figure++) {
        if (!figure->name || !(figure->goals & goal) || figure->goals & without)
            continue;
        struct figure_value value = figure_value(figure, figures);
        switch (figure->form) {
        case FIGURE_NUMBER:
            emit_number(emitter, figure->name, value.number);
            break;
        case FIGURE_NANOSECONDS:
            emit_milliseconds(emitter, figure->name, value.number);
            break;
        case FIGURE_BOOLEAN:
            emit_boolean(emitter, figure->name, value.number);
            break;
        case FIGURE_TEXT:
            emit_text(emitter, figure->name, value.text);
            break;
        }
    }
}

static bool emit_details(struct emitter *emitter, const struct report_request *request,
                         const struct phase_result *result, struct error *error)
{
    if ((request->slack && !emit_slack(emitter, result, error)) ||
        (request->dump && !emit_dump(emitter, result, request->dump_tile, error)))
        return error_prefix(error, "phase %u", result->figures.id);
    return true;
}

static bool emit_phase(struct emitter *emitter, const struct report_request *request,
                       const struct phase_result *result, struct error *error)
{
    const struct phase_figures *figures = &result->figures;
    enum job_goal goal = job_options_goal(request->options);
    emit_number(emitter, "phase", figures->id);
    /* In a line, a label's spaces would pass for the ends of words. */
    if (emitter->json && figures->label[0])
        emit_text(emitter, "label", figures->label);
    if (goal != GOAL_COST) {
        emit_figures(emitter, phase_figure_table, figures, GOAL_FOOTPRINT, 0);
        emit_line_end(emitter);
    }
    if (goal == GOAL_FOOTPRINT)
        return true;
    if (goal == GOAL_ROWS) {
        if (!emit_details(emitter, request, result, error))
            return false;
        emit_phase_again(emitter, figures->id);
    }
    emit_figures(emitter, phase_figure_table, figures, goal, GOAL_FOOTPRINT);
    /* An outcome holds only tables that the verifier has passed. */
    if (goal == GOAL_ROWS)
        emit_text(emitter, "invariants", "PASS");
    emit_line_end(emitter);
    return true;
}

static void emit_trace_summary(struct emitter *emitter, const struct job_outcome *outcome)
{
    struct trace_summary summary = trace_summarise(outcome);
    emit_open(emitter, "trace", '{');
    emit_line_title(emitter, "trace");
    emit_number(emitter, "tasks", summary.tasks);
    emit_milliseconds(emitter, "spanMs", summary.span_ns);
    emit_number(emitter, "workers", summary.workers);
    emit_number(emitter, "lookUpBeforeReadEnded", summary.early[STAGE_LOOK_UP][STAGE_READ]);
    emit_number(emitter, "scheduleBeforeReadEnded", summary.early[STAGE_SCHEDULE][STAGE_READ]);
    emit_number(emitter, "encodeBeforeScheduleEnded", summary.early[STAGE_ENCODE][STAGE_SCHEDULE]);
    emit_number(emitter, "verifyBeforeEncodeEnded", summary.early[STAGE_VERIFY][STAGE_ENCODE]);
    emit_number(emitter, "storeBeforeVerifyEnded", summary.early[STAGE_STORE][STAGE_VERIFY]);
    emit_line_end(emitter);
    emit_close(emitter, '}');
}

static void emit_sums(struct emitter *emitter, enum job_goal goal,
                      const struct job_outcome *outcome)
{
    struct phase_totals totals = totals_of(outcome);
    emit_number(emitter, "totalHorizonCycles", totals.horizon);
    emit_number(emitter, "totalLowerBoundCycles", totals.lower_bound);
    if (goal == GOAL_ROWS)
        emit_number(emitter, "totalRowWords", totals.row_words);
    else
        emit_number(emitter, "totalEstimatedRowWords", totals.estimated_row_words);
}

static void emit_totals(struct emitter *emitter, const struct report_request *request,
                        const struct job_outcome *outcome)
{
    enum job_goal goal = job_options_goal(request->options);
    if (request->options->want_trace)
        emit_trace_summary(emitter, outcome);
    emit_figures(emitter, job_figure_table, &outcome->figures, goal, 0);
    if (goal != GOAL_FOOTPRINT)
        emit_sums(emitter, goal, outcome);
    emit_line_end(emitter);
    emit_milliseconds(emitter, "totalMs", clock_ns() - request->start_ns);
}

static bool emit_report(struct emitter *emitter, const struct report_request *request,
                        const struct job_outcome *outcome, struct error *error)
{
    emit_open(emitter, NULL, '{');
    emit_heading(emitter, request, &outcome->figures);
    emit_open(emitter, "phases", '[');
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++) {
        emit_open(emitter, NULL, '{');
        if (!emit_phase(emitter, request, &outcome->phases[i], error))
            return false;
        emit_close(emitter, '}');
    }
    emit_close(emitter, ']');
    emit_totals(emitter, request, outcome);
    emit_close(emitter, '}');
    return true;
}

/* The lines that flags have asked for come first, so that the table stays on the screen. */
static bool emit_for_terminal(struct emitter *emitter, const struct report_request *request,
                              const struct job_outcome *outcome, struct error *error)
{
    bool has_rows = job_options_goal(request->options) == GOAL_ROWS;
    bool details = has_rows && (request->slack || request->dump);
    for (uint32_t i = 0; details && i < outcome->figures.phase_count; i++)
        if (!emit_details(emitter, request, &outcome->phases[i], error))
            return false;
    if (request->options->want_trace)
        emit_trace_summary(emitter, outcome);
    if (details || request->options->want_trace)
        emit_line_end(emitter);
    terminal_write(emitter->out, request, outcome);
    return true;
}

bool report_write(FILE *out, const struct report_request *request,
                  const struct job_outcome *outcome, struct error *error)
{
    struct emitter emitter = {.out = out, .json = request->format == FORMAT_JSON};
    bool done = request->format == FORMAT_TABLE
                    ? emit_for_terminal(&emitter, request, outcome, error)
                    : emit_report(&emitter, request, outcome, error);
    return done && emit_finish(&emitter, error);
}
