/*
 * A plan is borrowed from the local cache, else from the farm, else searched for. Whatever its
 * source it is encoded and verified here, and a borrowed one that fails sends the phase back to
 * the next source.
 */
#include "common/job/solver.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/inspect/slack.h"
#include "common/verify/verify.h"

static void figures_set_codegen(struct phase_figures *figures, uint64_t ns)
{
    figures->codegen_min_ns = figures->codegen_median_ns = ns;
    figures->codegen_p95_ns = figures->codegen_max_ns = ns;
}

void figures_set_shared(struct phase_figures *figures, uint64_t look_up_ns)
{
    figures->reuse = REUSE_TABLE;
    figures->validation_median_ns = 0;
    figures_set_codegen(figures, look_up_ns);
}

static void set_source(struct solver *solver, enum reuse reuse, enum origin origin)
{
    solver->answer.figures.reuse = reuse;
    solver->answer.figures.origin = origin;
}

static enum solver_step move_to(struct solver *solver, enum stage stage)
{
    solver->stage = stage;
    return STEP_ON;
}

static enum solver_step look_up(struct solver *solver)
{
    const struct solver_input *problem = &solver->problem;
    const struct job_cache *cache = problem->cache;
    struct answer *answer = &solver->answer;
    solver->problem_key = problem_key(problem->hash, &problem->options, 0);
    /* Only a plan knows which widths were chosen, so a table alone will not do for that. */
    if (cache && !problem->want_selected &&
        cache->find_problem(cache->context, &solver->problem_key, &answer->figures.solution))
        answer->table =
            cache_find_table(cache, &solver->problem_key, answer->figures.solution.table);
    if (!answer->table)
        return move_to(solver, STAGE_SCHEDULE);
    set_source(solver, REUSE_TABLE, ORIGIN_LOCAL);
    return STEP_DONE;
}

/* After a failure to load, encode or verify the plan. */
static enum solver_step refuse_plan(struct solver *solver, struct error *error)
{
    const struct job_cache *cache = solver->problem.cache;
    const struct phase_figures *figures = &solver->answer.figures;
    if (figures->reuse == REUSE_NONE || error->kind == ERROR_CANCELLED ||
        error->kind == ERROR_MEMORY)
        return STEP_FAILED;
    if (figures->origin == ORIGIN_REMOTE) {
        solver->farm.rejected = true;
    } else {
        solver->local_plan_rejected = true;
        if (cache->reject_plan)
            cache->reject_plan(cache->context, &solver->farm.shape);
    }
    plan_free(solver->plan);
    solver->plan = NULL;
    answer_clear(&solver->answer);
    return move_to(solver, STAGE_SCHEDULE);
}

static enum solver_step load_plan(struct solver *solver, struct cache_bytes bytes,
                                  enum origin origin, struct error *error)
{
    set_source(solver, REUSE_PLAN, origin);
    solver->plan = plan_load(bytes.data, bytes.size, solver->problem.phase, error);
    free(bytes.data);
    return solver->plan ? move_to(solver, STAGE_ENCODE) : refuse_plan(solver, error);
}

static enum farm_answer ask_farm(struct solver *solver)
{
    const struct job_cache *cache = solver->problem.cache;
    struct farm_request *request = &solver->farm;
    if (!cache->farm_ask)
        return FARM_COMPUTE;
    request->phase = solver->problem.phase;
    request->options = &solver->problem.options;
    request->waited_ns = solver->deferred_ns ? clock_ns() - solver->deferred_ns : 0;
    enum farm_answer answer = cache->farm_ask(cache->context, request);
    solver->farm_waits = answer == FARM_COMPUTE;
    if (answer == FARM_LATER && !solver->deferred_ns)
        solver->deferred_ns = clock_ns();
    return answer;
}

/* False if the plan must be searched for here. */
static bool borrow_plan(struct solver *solver, enum solver_step *step, struct error *error)
{
    const struct job_cache *cache = solver->problem.cache;
    struct cache_bytes bytes;
    if (!solver->local_plan_rejected &&
        cache->find_plan(cache->context, &solver->farm.shape, &bytes)) {
        *step = load_plan(solver, bytes, ORIGIN_LOCAL, error);
        return true;
    }
    enum farm_answer answer = ask_farm(solver);
    if (answer == FARM_COMPUTE)
        return false;
    *step = answer == FARM_LATER ? STEP_LATER
                                 : load_plan(solver, solver->farm.plan, ORIGIN_REMOTE, error);
    return true;
}

/* The shape is large, so a phase that has to wait keeps only its key. */
static enum solver_step find_plan(struct solver *solver, struct shape **shape,
                                  const struct runner *runner, struct error *error)
{
    const struct solver_input *problem = &solver->problem;
    if (problem->cache && !solver->has_shape_key) {
        *shape = shape_create(problem->phase, runner, error);
        struct hash hash;
        if (!*shape || !shape_hash(*shape, &hash, error))
            return STEP_FAILED;
        solver->farm.shape = shape_key(hash, &problem->options);
        solver->has_shape_key = true;
    }
    enum solver_step step;
    if (problem->cache && borrow_plan(solver, &step, error))
        return step;
    if (!*shape)
        *shape = shape_create(problem->phase, runner, error);
    solver->plan = *shape ? plan_search(*shape, &problem->options, runner, error) : NULL;
    return solver->plan ? move_to(solver, STAGE_ENCODE) : STEP_FAILED;
}

static enum solver_step schedule(struct solver *solver, const struct runner *runner,
                                 struct error *error)
{
    struct shape *shape = NULL;
    enum solver_step step = find_plan(solver, &shape, runner, error);
    shape_free(shape);
    return step;
}

static enum solver_step encode(struct solver *solver, const struct runner *runner,
                               struct error *error)
{
    solver->answer.table = plan_encode(solver->plan, solver->problem.phase, runner, error);
    return solver->answer.table ? move_to(solver, STAGE_VERIFY) : refuse_plan(solver, error);
}

static struct solution describe(const struct solver *solver)
{
    const struct row_table *table = solver->answer.table;
    struct table_figures words = table_figures(table);
    return (struct solution){
        .table = table_hash(table),
        .cost_ns = solver->codegen_ns + solver->answer.figures.validation_median_ns,
        .horizon = table->horizon,
        .row_words = words.row_words,
        .maximum_row_words = words.maximum_row_words,
        .patch_words = words.patch_words,
        .first_activity_span = slack_first_activity_span(table),
        .plan = *plan_figures(solver->plan),
    };
}

static bool check_table(struct solver *solver, const struct runner *runner, struct error *error)
{
    const struct solver_input *problem = &solver->problem;
    struct answer *answer = &solver->answer;
    uint64_t start = clock_ns();
    if (!verify_table(problem->phase, answer->table, runner, error))
        return false;
    answer->figures.validation_median_ns = clock_ns() - start;
    answer->figures.solution = describe(solver);
    uint32_t words = answer->figures.solution.maximum_row_words;
    if (problem->options.max_row_words && words > problem->options.max_row_words)
        return error_set(error, ERROR_INPUT, "a row has %u words, which is over the limit", words);
    return true;
}

static struct cache_bytes stored_plan(const struct solver *solver)
{
    struct cache_bytes bytes;
    bytes.data = (void *)plan_bytes(solver->plan, &bytes.size);
    return bytes;
}

static void tell_farm(struct solver *solver, bool solved)
{
    const struct job_cache *cache = solver->problem.cache;
    if (!cache || !solver->farm_waits)
        return;
    struct cache_bytes plan = solved ? stored_plan(solver) : (struct cache_bytes){0};
    solver->farm_waits = false;
    cache->farm_finish(cache->context, &solver->farm, solved ? &plan : NULL);
}

static enum solver_step verify(struct solver *solver, const struct runner *runner,
                               struct error *error)
{
    if (!check_table(solver, runner, error)) {
        if (error->kind == ERROR_INPUT) {
            error->kind = ERROR_INTERNAL;
            error_prefix(error, "a fault in the scheduler: its rows do not verify");
        }
        return refuse_plan(solver, error);
    }
    tell_farm(solver, true);
    if (solver->problem.want_selected) {
        solver->answer.selected = plan_selected_phase(solver->plan, solver->problem.phase, error);
        if (!solver->answer.selected)
            return STEP_FAILED;
    }
    return STEP_DONE;
}

static enum solver_step run_stage(struct solver *solver, const struct runner *runner,
                                  struct error *error)
{
    if (runner_cancelled(runner)) {
        error_cancelled(error);
        return STEP_FAILED;
    }
    switch (solver->stage) {
    case STAGE_LOOK_UP:
        return look_up(solver);
    case STAGE_SCHEDULE:
        return schedule(solver, runner, error);
    case STAGE_ENCODE:
        return encode(solver, runner, error);
    default:
        return verify(solver, runner, error);
    }
}

enum solver_step solver_step(struct solver *solver, struct error *error)
{
    const struct solver_input *problem = &solver->problem;
    struct answer *answer = &solver->answer;
    bool empty = solver->stage == STAGE_LOOK_UP && !problem->cache;
    struct span span = span_begin(empty ? NULL : problem->tracer, solver->stage, &problem->id);
    struct runner runner = span_runner(&span, problem->runner);
    enum solver_step step = run_stage(solver, &runner, error);
    if (span.event.stage != STAGE_VERIFY)
        solver->codegen_ns += clock_ns() - span.event.start_ns;
    if (step == STEP_DONE) {
        figures_set_codegen(&answer->figures, solver->codegen_ns);
        answer->footprint = footprint_measure(answer->table, error);
        step = answer->footprint ? STEP_DONE : STEP_FAILED;
    }
    if (step == STEP_FAILED)
        tell_farm(solver, false);
    span_end(&span);
    return step;
}

bool solver_cache_write(const struct solver *solver, struct cache_write *write)
{
    const struct phase_figures *figures = &solver->answer.figures;
    if (!solver->problem.cache || figures->reuse == REUSE_TABLE)
        return false;
    *write = (struct cache_write){.problem = &solver->problem_key,
                                  .solution = &figures->solution,
                                  .table = solver->answer.table};
    if (figures->origin != ORIGIN_LOCAL) {
        write->shape = &solver->farm.shape;
        write->plan = stored_plan(solver);
    }
    return true;
}

void answer_clear(struct answer *answer)
{
    table_release(answer->table);
    phase_release(answer->selected);
    free(answer->footprint);
    *answer = (struct answer){0};
}

void solver_clear(struct solver *solver)
{
    plan_free(solver->plan);
    solver->plan = NULL;
    answer_clear(&solver->answer);
}
