#include "common/report/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/inspect/dump.h"
#include "common/inspect/slack.h"
#include "common/report/emitter.h"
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

static void emit_schedule(struct emitter *emitter, const struct phase_figures *figures)
{
    const struct solution *solution = &figures->solution;
    uint32_t bound = solution->plan.endpoint_bound;
    emit_number(emitter, "transfers", figures->transfers);
    emit_number(emitter, "destinations", figures->destinations);
    emit_number(emitter, "initialHorizonCycles", solution->plan.initial_horizon);
    emit_number(emitter, "horizonCycles", solution->horizon);
    emit_number(emitter, "endpointLowerBoundCycles", bound);
    emit_number(emitter, "lowerBoundGapCycles", max_u32(solution->horizon, bound) - bound);
    emit_number(emitter, "neighborhoodImprovements", solution->plan.improvements);
    emit_number(emitter, "rowWords", solution->row_words);
    emit_number(emitter, "maximumRowWords", solution->maximum_row_words);
    emit_number(emitter, "firstActivitySpanCycles", solution->first_activity_span);
    emit_milliseconds(emitter, "scheduleCodegenMinMs", figures->codegen_min_ns);
    emit_milliseconds(emitter, "scheduleCodegenMedianMs", figures->codegen_median_ns);
    emit_milliseconds(emitter, "scheduleCodegenP95Ms", figures->codegen_p95_ns);
    emit_milliseconds(emitter, "scheduleCodegenMaxMs", figures->codegen_max_ns);
    emit_milliseconds(emitter, "validationMedianMs", figures->validation_median_ns);
    emit_boolean(emitter, "reused", figures->reuse != REUSE_NONE);
    char fingerprint[17];
    snprintf(fingerprint, sizeof fingerprint, "%016" PRIx64, solution->table.low);
    emit_text(emitter, "rowFingerprint", fingerprint);
}

/* The keys that ipu-stack does not have. More go at the end, before `invariants`. */
static void emit_additions(struct emitter *emitter, const struct phase_figures *figures)
{
    static const char *const reuses[] = {"none", "table", "plan"};
    static const char *const origins[] = {"none", "local", "remote"};
    const struct solution *solution = &figures->solution;
    emit_number(emitter, "lowerBoundCycles", solution->plan.lower_bound);
    emit_text(emitter, "strategy", solution->plan.strategy);
    emit_text(emitter, "reuse", reuses[figures->reuse]);
    emit_number(emitter, "patchWords", solution->patch_words);
    emit_text(emitter, "cache", origins[figures->origin]);
}

static bool emit_phase(struct emitter *emitter, const struct report_request *request,
                       const struct phase_result *result, struct error *error)
{
    const struct phase_figures *figures = &result->figures;
    emit_number(emitter, "phase", figures->id);
    emit_number(emitter, "estimatedMaximumRowBytes", figures->estimated_row_bytes);
    emit_milliseconds(emitter, "footprintMs", figures->footprint_ns);
    emit_line_end(emitter);
    if (request->options->footprint_only)
        return true;
    if ((request->slack && !emit_slack(emitter, result, error)) ||
        (request->dump && !emit_dump(emitter, result, request->dump_tile, error)))
        return error_prefix(error, "phase %u", figures->id);
    emit_phase_again(emitter, figures->id);
    emit_schedule(emitter, figures);
    emit_additions(emitter, figures);
    /* An outcome holds only tables that the verifier has passed. */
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

static void emit_totals(struct emitter *emitter, const struct report_request *request,
                        const struct job_outcome *outcome)
{
    if (request->options->want_trace)
        emit_trace_summary(emitter, outcome);
    emit_number(emitter, "estimatedMaximumTableBytes", outcome->figures.estimated_table_bytes);
    emit_number(emitter, "unsharedMaximumTableBytes", outcome->figures.unshared_table_bytes);
    if (!request->options->footprint_only)
        emit_number(emitter, "maximumTableBytes", outcome->figures.table_bytes);
    emit_line_end(emitter);
    emit_milliseconds(emitter, "totalMs", clock_ns() - request->start_ns);
}

bool report_write(FILE *out, const struct report_request *request,
                  const struct job_outcome *outcome, struct error *error)
{
    struct emitter emitter = {.out = out, .json = request->json};
    emit_open(&emitter, NULL, '{');
    emit_heading(&emitter, request, &outcome->figures);
    emit_open(&emitter, "phases", '[');
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++) {
        emit_open(&emitter, NULL, '{');
        if (!emit_phase(&emitter, request, &outcome->phases[i], error))
            return false;
        emit_close(&emitter, '}');
    }
    emit_close(&emitter, ']');
    emit_totals(&emitter, request, outcome);
    emit_close(&emitter, '}');
    return emit_finish(&emitter, error);
}
