/*
 * The program is scheduled again at several prices for a row word, which gives each phase a few
 * offers. The frontier picks among them, and the quickest pick that really fits is taken.
 *
 * That is done even if the usual rows fit. A search for small rows may, by luck, end a few cycles
 * before the usual one, and a loose budget must not give more cycles than a tight one.
 */
#include "common/analysis/budget.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/frontier.h"
#include "common/base/debug.h"
#include "common/base/util.h"
#include "common/table/footprint.h"

static const uint32_t word_prices[] = {4, 16, 128, MOST_WORD_PRICE};

/* The result as asked for, then each price and the objective `size`, with and without widths. */
enum { MOST_RUNS = 1 + 2 * (COUNT_OF(word_prices) + 1) };

struct fitting {
    const struct job_service *service;
    struct job_outcome *runs[MOST_RUNS]; /* the first is the caller's */
    uint32_t run_count, phase_count, tile_count;
    uint32_t *first_equals;
    struct footprint **footprints; /* by run, then by phase; NULL for a phase's later equals */
    uint64_t budget;
};

bool budget_prepare(struct job_options *options, struct error *error)
{
    if (job_options_goal(options) != GOAL_ROWS)
        return error_set(error, ERROR_INPUT, "a table budget needs rows, and this job makes none");
    options->want_tables = options->want_phases = true;
    return true;
}

/* A run that breaks a limit, such as --max-row-words, simply makes no offers. */
static bool add_run(struct fitting *fitting, const struct program *program,
                    const struct job_options *options, struct error *error)
{
    const struct job_service *service = fitting->service;
    struct job_outcome *outcome = service->run(service->context, program, options, error);
    if (outcome)
        fitting->runs[fitting->run_count++] = outcome;
    return outcome || error->kind == ERROR_LIMIT;
}

static bool add_runs(struct fitting *fitting, const struct program *program,
                     struct job_options options, struct error *error)
{
    options.schedule.objective = OBJECTIVE_CYCLES;
    for (size_t i = 0; i < COUNT_OF(word_prices); i++) {
        options.schedule.word_price = word_prices[i];
        if (!add_run(fitting, program, &options, error))
            return false;
    }
    options.schedule.word_price = 0;
    options.schedule.objective = OBJECTIVE_SIZE;
    return add_run(fitting, program, &options, error);
}

static bool gather_runs(struct fitting *fitting, const struct job_options *given,
                        struct error *error)
{
    struct program program;
    if (!program_of_outcome(fitting->runs[0], &program, error))
        return false;
    struct job_options options = options_for_outcome(given);
    fitting->first_equals = program_first_equals(&program, error);
    bool ok = fitting->first_equals && add_runs(fitting, &program, options, error);
    if (ok && options.schedule.select_widths) {
        options.schedule.select_widths = false;
        ok = add_runs(fitting, &program, options, error);
    }
    program_clear(&program);
    return ok;
}

static struct footprint **footprint_of(const struct fitting *fitting, uint32_t run, uint32_t phase)
{
    return &fitting->footprints[(size_t)run * fitting->phase_count + fitting->first_equals[phase]];
}

static bool measure_runs(struct fitting *fitting, struct error *error)
{
    fitting->footprints =
        calloc((size_t)fitting->run_count * fitting->phase_count, sizeof(struct footprint *));
    if (!fitting->footprints)
        return error_no_memory(error);
    for (uint32_t run = 0; run < fitting->run_count; run++)
        for (uint32_t phase = 0; phase < fitting->phase_count; phase++) {
            struct footprint **footprint = footprint_of(fitting, run, phase);
            if (!*footprint)
                *footprint = footprint_measure(fitting->runs[run]->phases[phase].table, error);
            if (!*footprint)
                return false;
        }
    return true;
}

/* Equal phases share their rows. What different ones share shows only in the exact sum. */
static struct phase_offer make_offer(struct work *work, const struct fitting *fitting, uint32_t run,
                                     uint32_t phase, uint32_t repeats)
{
    const struct footprint *footprint = *footprint_of(fitting, run, phase);
    uint32_t *bytes = ZEROED(work, uint32_t, fitting->tile_count);
    for (size_t i = 0; i < footprint->row_count; i++) {
        const struct row_footprint *row = &footprint->rows[i];
        uint64_t sum = (uint64_t)repeats * row->bytes[0];
        if (row->signature && repeats > 1)
            sum = row->bytes[0] + row->bytes[1] + (uint64_t)(repeats - 2) * row->bytes[2];
        sum += repeats * row->patch_bytes;
        bytes[row->tile] = sum < UINT32_MAX ? (uint32_t)sum : UINT32_MAX;
    }
    uint64_t horizon = fitting->runs[run]->phases[phase].figures.solution.horizon;
    return (struct phase_offer){horizon * repeats, bytes};
}

/* The frontier over the distinct phases, with its picks spread over all the phases. */
static struct frontier find_ways(struct work *work, const struct fitting *fitting)
{
    uint32_t *repeats = ZEROED(work, uint32_t, fitting->phase_count);
    uint32_t *places = NEW(work, uint32_t, fitting->phase_count), count = 0;
    struct phase_offers *phases = NEW(work, struct phase_offers, fitting->phase_count);
    for (uint32_t phase = 0; phase < fitting->phase_count; phase++)
        repeats[fitting->first_equals[phase]]++;
    for (uint32_t phase = 0; phase < fitting->phase_count; phase++) {
        if (!repeats[phase])
            continue;
        struct phase_offer *offers = NEW(work, struct phase_offer, fitting->run_count);
        for (uint32_t run = 0; run < fitting->run_count; run++)
            offers[run] = make_offer(work, fitting, run, phase, repeats[phase]);
        places[phase] = count;
        phases[count++] = (struct phase_offers){offers, fitting->run_count};
    }
    struct frontier frontier = frontier_find(work, phases, count, fitting->tile_count);
    for (uint32_t way = 0; way < frontier.count; way++) {
        uint8_t *picks = NEW(work, uint8_t, fitting->phase_count);
        for (uint32_t phase = 0; phase < fitting->phase_count; phase++)
            picks[phase] = frontier.picks[way][places[fitting->first_equals[phase]]];
        frontier.picks[way] = picks;
    }
    return frontier;
}

static struct job_figures figures_of_picks(struct work *work, const struct fitting *fitting,
                                           const uint8_t *picks)
{
    struct job_figures figures = fitting->runs[0]->figures;
    struct footprint_sum *sum = footprint_sum_create(work->error);
    bool ok = sum != NULL;
    for (uint32_t phase = 0; ok && phase < fitting->phase_count; phase++)
        ok = footprint_sum_add(sum, *footprint_of(fitting, picks[phase], phase), work->error);
    if (ok)
        job_figures_take_tables(&figures, sum);
    footprint_sum_free(sum);
    if (!ok)
        work_abandon(work);
    return figures;
}

static void take_picks(struct fitting *fitting, const uint8_t *picks)
{
    for (uint32_t phase = 0; phase < fitting->phase_count; phase++) {
        struct phase_result *ours = &fitting->runs[0]->phases[phase];
        struct phase_result *picked = &fitting->runs[picks[phase]]->phases[phase];
        struct phase_result replaced = *ours;
        *ours = *picked;
        *picked = replaced;
        memcpy(ours->figures.label, replaced.figures.label, sizeof ours->figures.label);
    }
}

static void choose(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct fitting *fitting = argument;
    struct frontier frontier = find_ways(work, fitting);
    struct job_figures least = fitting->runs[0]->figures;
    for (uint32_t way = 0; way < frontier.count; way++) {
        struct job_figures figures = figures_of_picks(work, fitting, frontier.picks[way]);
        debug_log("budget: way %u of %u needs %" PRIu64 " bytes on tile %" PRIu64, way + 1,
                  frontier.count, figures.patched_table_bytes, figures.fullest_tile);
        if (figures.patched_table_bytes <= fitting->budget) {
            take_picks(fitting, frontier.picks[way]);
            fitting->runs[0]->figures = figures;
            return;
        }
        if (figures.patched_table_bytes < least.patched_table_bytes)
            least = figures;
    }
    error_set(work->error, ERROR_LIMIT,
              "the rows of tile %" PRIu64 " do not fit in %" PRIu64
              " bytes: the least budget that would do is %" PRIu64,
              least.fullest_tile, fitting->budget, least.patched_table_bytes);
    work_abandon(work);
}

bool budget_fit(const struct job_service *service, const struct job_options *options,
                uint64_t max_table_bytes, struct job_outcome *outcome, struct error *error)
{
    if (!outcome->figures.phase_count)
        return true;
    struct fitting fitting = {
        .service = service,
        .runs = {outcome},
        .run_count = 1,
        .phase_count = outcome->figures.phase_count,
        .tile_count = outcome->figures.tile_count,
        .budget = max_table_bytes,
    };
    bool ok = gather_runs(&fitting, options, error) && measure_runs(&fitting, error) &&
              work_run(&(struct runner){0}, choose, &fitting, NULL, error);
    for (size_t i = 0; fitting.footprints && i < (size_t)fitting.run_count * fitting.phase_count;
         i++)
        free(fitting.footprints[i]);
    free(fitting.footprints);
    free(fitting.first_equals);
    for (uint32_t run = 1; run < fitting.run_count; run++)
        job_outcome_free(fitting.runs[run]);
    return ok;
}
