#include "common/job/measure.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/snapshot/order.h"

/* A cache of one plan, so that a replay times the very path that a moved phase takes. */
struct kept_plan {
    struct cache_key shape;
    struct cache_bytes bytes;
};

static bool copy_bytes(struct cache_bytes *to, struct cache_bytes from)
{
    *to = (struct cache_bytes){malloc(from.size), from.size};
    if (to->data)
        memcpy(to->data, from.data, from.size);
    return to->data != NULL;
}

static bool find_no_problem(void *context, const struct cache_key *key, struct solution *solution)
{
    (void)context, (void)key, (void)solution;
    return false;
}

static bool find_kept_plan(void *context, const struct cache_key *key, struct cache_bytes *plan)
{
    const struct kept_plan *kept = context;
    return kept->bytes.data && hash_equal(kept->shape.subject, key->subject) &&
           copy_bytes(plan, kept->bytes);
}

static bool solve(struct solver *solver, const struct solver_input *problem, struct error *error)
{
    uint64_t start = clock_ns();
    struct phase *ordered =
        phase_canonical_order_on(problem->listed, NULL, &problem->runner, error);
    *solver = (struct solver){.problem = *problem, .codegen_ns = clock_ns() - start};
    solver->problem.phase = ordered;
    enum solver_step step = ordered ? STEP_ON : STEP_FAILED;
    while (step == STEP_ON)
        step = solver_step(solver, error);
    solver_drop_shape(solver);
    phase_release(ordered);
    return step == STEP_DONE;
}

static bool keep_plan(struct solver_input problem, struct kept_plan *kept, struct error *error)
{
    struct solver solver;
    struct cache_write write;
    problem.want_selected = false;
    bool done = solve(&solver, &problem, error);
    if (done && solver_cache_write(&solver, &write)) {
        kept->shape = *write.shape;
        done = copy_bytes(&kept->bytes, write.plan) || error_no_memory(error);
    }
    solver_clear(&solver);
    return done;
}

/* The answer of the run before, if there was one, gives way to this run's. */
static bool run_once(const struct solver_input *problem, struct answer *answer, struct error *error)
{
    bool first = !answer->table;
    struct hash before = answer->figures.solution.table;
    answer_clear(answer);
    struct solver solver;
    bool done = solve(&solver, problem, error);
    *answer = solver.answer;
    solver.answer = (struct answer){0};
    solver_clear(&solver);
    if (done && !first && !hash_equal(before, answer->figures.solution.table))
        return error_set(error, ERROR_INTERNAL,
                         "two runs gave different rows: %016" PRIx64 " and %016" PRIx64, before.low,
                         answer->figures.solution.table.low);
    return done;
}

static int compare_times(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static uint64_t nearest_rank(const uint64_t *sorted, uint32_t count, uint32_t percent)
{
    return sorted[(count * percent + 99) / 100 - 1];
}

static void summarise(struct phase_figures *figures, uint64_t *codegen, uint64_t *validation,
                      uint32_t count)
{
    qsort(codegen, count, sizeof *codegen, compare_times);
    qsort(validation, count, sizeof *validation, compare_times);
    figures->codegen_min_ns = codegen[0];
    figures->codegen_median_ns = nearest_rank(codegen, count, 50);
    figures->codegen_p95_ns = nearest_rank(codegen, count, 95);
    figures->codegen_max_ns = codegen[count - 1];
    figures->validation_median_ns = nearest_rank(validation, count, 50);
}

static bool run_all(const struct solver_input *problem, const struct job_options *options,
                    struct answer *answer, struct error *error)
{
    uint32_t count = max_u32(options->iterations, 1);
    uint64_t *times = calloc(count, 2 * sizeof *times);
    if (!times)
        return error_no_memory(error);
    bool done = true;
    for (uint32_t i = 0; done && i < options->warmup; i++)
        done = run_once(problem, answer, error);
    for (uint32_t i = 0; done && i < count; i++) {
        done = run_once(problem, answer, error);
        times[i] = answer->figures.codegen_min_ns;
        times[count + i] = answer->figures.validation_median_ns;
    }
    summarise(&answer->figures, times, times + count, count);
    free(times);
    return done;
}

bool measure_problem(const struct solver_input *problem, struct phase *original,
                     const struct job_options *options, struct answer *answer, struct error *error)
{
    if (!options->replay_cache)
        return run_all(problem, options, answer, error);
    struct kept_plan kept = {0};
    struct job_cache cache = {&kept, .find_problem = find_no_problem, .find_plan = find_kept_plan};
    struct solver_input first = *problem, replay = *problem;
    first.listed = original;
    first.cache = replay.cache = &cache;
    bool done = keep_plan(first, &kept, error) && run_all(&replay, options, answer, error);
    answer->figures.origin = ORIGIN_NONE;
    free(kept.bytes.data);
    return done;
}
