/*
 * A plan is borrowed from the local cache, else from the farm, else searched for. Whatever its
 * source it is encoded and verified here. A borrowed one may have come from anyone, so it is also
 * held to the options, and one that fails sends the phase back to the next source.
 */
#include "common/job/solver.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/debug.h"
#include "common/base/util.h"
#include "common/inspect/slack.h"
#include "common/snapshot/order.h"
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

static enum solver_step move_to(struct solver *solver, enum solver_state state)
{
    solver->next = state;
    return STEP_ON;
}

bool solver_find_table(const struct solver_input *problem, uint64_t spent_ns, struct answer *answer,
                       struct error *error)
{
    const struct job_cache *cache = problem->cache;
    /* Only a plan knows which widths were chosen, so a table alone will not do for that. */
    if (!cache || problem->want_selected)
        return true;
    uint64_t start = clock_ns();
    struct cache_key key = problem_key(problem->hash, &problem->options, problem->user);
    struct solution solution;
    if (cache->find_problem(cache->context, &key, &solution))
        answer->table = cache->find_rows(cache->context, &key, solution.table);
    if (!answer->table)
        return true;
    answer->figures.solution = solution;
    answer->figures.origin = ORIGIN_LOCAL;
    figures_set_shared(&answer->figures, spent_ns + clock_ns() - start);
    answer->footprint = footprint_measure(answer->table, error);
    return answer->footprint != NULL;
}

static enum solver_step look_up(struct solver *solver, struct error *error)
{
    const struct solver_input *problem = &solver->problem;
    if (!problem->cache)
        return move_to(solver, SOLVE_SEARCH);
    solver->problem_key = problem_key(problem->hash, &problem->options, problem->user);
    if (!solver_find_table(problem, solver->codegen_ns, &solver->answer, error))
        return STEP_FAILED;
    return solver->answer.table ? STEP_DONE : move_to(solver, SOLVE_FIND_PLAN);
}

static bool make_shape(struct solver *solver, const struct runner *runner, struct error *error)
{
    solver->forms.phase = solver->problem.phase;
    solver->forms.options = &solver->problem.options;
    return forms_make_shapes(&solver->forms, runner, error);
}

void solver_drop_shape(struct solver *solver)
{
    forms_drop_shapes(&solver->forms);
}

/* After a failure to load, encode or verify the plan. */
static enum solver_step refuse_plan(struct solver *solver, struct error *error)
{
    const struct job_cache *cache = solver->problem.cache;
    const struct phase_figures *figures = &solver->answer.figures;
    bool borrowed = cache && figures->reuse == REUSE_PLAN;
    if (!borrowed || error->kind == ERROR_CANCELLED || error->kind == ERROR_MEMORY)
        return STEP_FAILED;
    debug_log("job: phase %u cannot use a borrowed plan: %s", solver->problem.id, error->message);
    bool remote = figures->origin == ORIGIN_REMOTE;
    solver->farm.rejected |= remote;
    solver->local_plan_rejected |= !remote;
    if (!remote && cache->reject_plan)
        cache->reject_plan(cache->context, &solver->farm.shape);
    plan_free(solver->plan);
    solver->plan = NULL;
    answer_clear(&solver->answer);
    return move_to(solver, SOLVE_SEARCH);
}

/* Takes the bytes. */
static enum solver_step borrow_plan(struct solver *solver, struct cache_bytes *bytes,
                                    enum origin origin, const struct runner *runner,
                                    struct error *error)
{
    solver->answer.figures.reuse = REUSE_PLAN;
    solver->answer.figures.origin = origin;
    if (make_shape(solver, runner, error))
        solver->plan = forms_load(&solver->forms, bytes->data, bytes->size, error);
    free(bytes->data);
    *bytes = (struct cache_bytes){0};
    if (!solver->plan || !forms_check(&solver->forms, solver->plan, runner, error))
        return refuse_plan(solver, error);
    return move_to(solver, SOLVE_ENCODE);
}

static bool find_local_plan(const struct solver *solver, struct cache_bytes *plan)
{
    const struct job_cache *cache = solver->problem.cache;
    return !solver->local_plan_rejected &&
           cache->find_plan(cache->context, &solver->farm.shape, plan);
}

static enum solver_step find_plan(struct solver *solver, const struct runner *runner,
                                  struct error *error)
{
    const struct solver_input *problem = &solver->problem;
    struct hash hash;
    if (!make_shape(solver, runner, error) || !forms_hash(&solver->forms, &hash, error))
        return STEP_FAILED;
    solver->farm.shape = shape_key(hash, &problem->options);
    solver->farm.phase = problem->phase;
    solver->farm.options = &problem->options;
    struct cache_bytes plan;
    if (find_local_plan(solver, &plan))
        return borrow_plan(solver, &plan, ORIGIN_LOCAL, runner, error);
    return problem->cache->farm_fetch ? STEP_FETCH : move_to(solver, SOLVE_SEARCH);
}

void solver_fetched(struct solver *solver)
{
    solver->next = solver->farm.plan.data ? SOLVE_FETCHED : SOLVE_SEARCH;
}

static enum farm_answer ask_farm(struct solver *solver)
{
    const struct job_cache *cache = solver->problem.cache;
    struct farm_request *request = &solver->farm;
    if (!cache || !cache->farm_ask || solver->farm_waits)
        return FARM_COMPUTE;
    request->waited_ns = solver->deferred_ns ? clock_ns() - solver->deferred_ns : 0;
    enum farm_answer answer = cache->farm_ask(cache->context, request);
    solver->farm_waits = answer == FARM_COMPUTE;
    if (answer == FARM_LATER && !solver->deferred_ns)
        solver->deferred_ns = clock_ns();
    return answer;
}

static enum solver_step estimate(struct solver *solver, const struct runner *runner,
                                 struct error *error)
{
    struct plan_cost cost;
    if (!forms_estimate(&solver->forms, runner, &cost, error))
        return STEP_FAILED;
    struct phase_figures *figures = &solver->answer.figures;
    figures->solution.horizon = cost.horizon;
    figures->solution.plan.lower_bound = cost.lower_bound;
    figures->estimated_row_words = cost.row_words;
    return STEP_DONE;
}

/* A plan may have come while the phase waited for a worker, so both sources are asked last thing.
 */
static enum solver_step search(struct solver *solver, const struct runner *runner,
                               struct error *error)
{
    struct cache_bytes plan;
    if (solver->problem.cache && find_local_plan(solver, &plan))
        return borrow_plan(solver, &plan, ORIGIN_LOCAL, runner, error);
    enum farm_answer answer = ask_farm(solver);
    if (answer == FARM_LATER)
        return STEP_LATER;
    if (answer == FARM_PLAN)
        return move_to(solver, SOLVE_FETCHED);
    if (!make_shape(solver, runner, error))
        return STEP_FAILED;
    if (solver->problem.cost_only)
        return estimate(solver, runner, error);
    solver->plan = forms_search(&solver->forms, runner, error);
    return solver->plan ? move_to(solver, SOLVE_ENCODE) : STEP_FAILED;
}

static enum solver_step encode(struct solver *solver, const struct runner *runner,
                               struct error *error)
{
    assert(solver->plan && !solver->answer.table);
    const struct phase *phase = forms_phase_of(&solver->forms, solver->plan);
    solver->answer.table = plan_encode(solver->plan, phase, runner, error);
    return solver->answer.table ? move_to(solver, SOLVE_VERIFY) : refuse_plan(solver, error);
}

static struct solution describe(const struct solver *solver)
{
    const struct row_table *table = solver->answer.table;
    const struct phase_figures *figures = &solver->answer.figures;
    struct table_figures words = table_figures(table);
    uint64_t elsewhere_ns = figures->origin == ORIGIN_REMOTE ? solver->farm.search_ns : 0;
    struct plan_figures plan = *plan_figures(solver->plan);
    plan.initial_horizon = max_u32(plan.initial_horizon, table->horizon); /* if it was borrowed */
    return (struct solution){
        .table = table_hash(table),
        .cost_ns = elsewhere_ns + solver->codegen_ns + figures->validation_median_ns,
        .horizon = table->horizon,
        .row_words = words.row_words,
        .maximum_row_words = words.maximum_row_words,
        .patch_words = words.patch_words,
        .first_activity_span = slack_first_activity_span(table),
        .plan = plan,
    };
}

static bool check_table(struct solver *solver, const struct runner *runner, struct error *error)
{
    const struct solver_input *problem = &solver->problem;
    struct answer *answer = &solver->answer;
    uint64_t start = clock_ns();
    if (!verify_table(problem->listed, answer->table, runner, error))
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

static bool list_selected(struct solver *solver, struct error *error)
{
    uint32_t *origins = NULL;
    struct phase *ordered = phase_canonical_order(solver->problem.listed, &origins, error);
    if (!ordered)
        return false;
    phase_release(ordered);
    const struct phase *phase = forms_phase_of(&solver->forms, solver->plan);
    solver->answer.selected = plan_selected_list(solver->plan, phase, origins, error);
    free(origins);
    return solver->answer.selected != NULL;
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
    solver->answer.footprint = footprint_measure(solver->answer.table, error);
    if (!solver->answer.footprint)
        return STEP_FAILED;
    if (solver->problem.want_selected && !list_selected(solver, error))
        return STEP_FAILED;
    return STEP_DONE;
}

static enum solver_step take_step(struct solver *solver, const struct runner *runner,
                                  struct error *error)
{
    if (runner_cancelled(runner)) {
        error_cancelled(error);
        return STEP_FAILED;
    }
    switch (solver->next) {
    case SOLVE_LOOK_UP:
        return look_up(solver, error);
    case SOLVE_FIND_PLAN:
        return find_plan(solver, runner, error);
    case SOLVE_FETCHED:
        return borrow_plan(solver, &solver->farm.plan, ORIGIN_REMOTE, runner, error);
    case SOLVE_SEARCH:
        return search(solver, runner, error);
    case SOLVE_ENCODE:
        return encode(solver, runner, error);
    default:
        return verify(solver, runner, error);
    }
}

enum stage solver_stage(const struct solver *solver)
{
    static const enum stage stages[] = {
        [SOLVE_LOOK_UP] = STAGE_LOOK_UP,  [SOLVE_FIND_PLAN] = STAGE_SCHEDULE,
        [SOLVE_FETCHED] = STAGE_SCHEDULE, [SOLVE_SEARCH] = STAGE_SCHEDULE,
        [SOLVE_ENCODE] = STAGE_ENCODE,    [SOLVE_VERIFY] = STAGE_VERIFY,
    };
    return stages[solver->next];
}

enum solver_step solver_step(struct solver *solver, struct error *error)
{
    const struct solver_input *problem = &solver->problem;
    enum stage stage = solver_stage(solver);
    bool empty = stage == STAGE_LOOK_UP && !problem->cache;
    struct span span = span_begin(empty ? NULL : problem->tracer, stage, &problem->id);
    struct runner runner = span_runner(&span, problem->runner);
    enum solver_step step = take_step(solver, &runner, error);
    if (solver->plan)
        solver_drop_shape(solver);
    uint64_t spent = span_end(&span);
    if (stage != STAGE_VERIFY)
        solver->codegen_ns += spent;
    if (step == STEP_DONE)
        figures_set_codegen(&solver->answer.figures, solver->codegen_ns);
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
    tell_farm(solver, false);
    forms_clear(&solver->forms);
    plan_free(solver->plan);
    solver->plan = NULL;
    free(solver->farm.plan.data);
    solver->farm.plan.data = NULL;
    answer_clear(&solver->answer);
}
