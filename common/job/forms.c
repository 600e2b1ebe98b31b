#include "common/job/forms.h"

#include <stdio.h>
#include <string.h>

#include "common/base/debug.h"
#include "common/base/hash_parts.h"
#include "common/estimate/estimate.h"
#include "common/snapshot/copies.h"

static const char scratch_mark[] = "+scratch";

static bool uses_scratch(const struct plan *plan)
{
    return strstr(plan_figures(plan)->strategy, scratch_mark) != NULL;
}

bool forms_may_copy(const struct schedule_options *options)
{
    return options->select_widths && !options->keep_transfers &&
           options->objective == OBJECTIVE_CYCLES && !options->word_price;
}

bool forms_make_shapes(struct forms *forms, const struct runner *runner, struct error *error)
{
    if (forms->shape)
        return true;
    if (forms_may_copy(forms->options) && !forms->copied &&
        !phase_with_copies(forms->phase, &forms->copied, error))
        return false;
    if (forms->copied && !forms->copied_shape)
        forms->copied_shape = shape_create(forms->copied, runner, error);
    if (!forms->copied || forms->copied_shape)
        forms->shape = shape_create(forms->phase, runner, error);
    return forms->shape != NULL;
}

bool forms_hash(const struct forms *forms, struct hash *hash, struct error *error)
{
    if (!forms->copied)
        return shape_hash(forms->shape, forms->options, hash, error);
    struct hash both[2];
    if (!shape_hash(forms->shape, forms->options, &both[0], error) ||
        !shape_hash(forms->copied_shape, forms->options, &both[1], error))
        return false;
    *hash = HASH_OF_PARTS(both);
    return true;
}

/* One form's search. A form that breaks a limit has no plan, and loses. */
struct form_plan {
    struct plan *plan;
    uint32_t horizon;
};

static bool search_form(const struct shape *shape, const struct phase *phase,
                        const struct schedule_options *options, const struct runner *runner,
                        struct form_plan *found, struct error *error)
{
    *found = (struct form_plan){plan_search(shape, options, runner, error), UINT32_MAX};
    if (!found->plan)
        return error->kind == ERROR_LIMIT;
    struct row_table *table = plan_encode(found->plan, phase, runner, error);
    if (!table)
        return false;
    found->horizon = table->horizon;
    table_release(table);
    return true;
}

/* The bound must hold for both forms. */
static void restate_figures(struct plan *winner, const struct plan *loser, bool copies_win)
{
    struct plan_figures figures = *plan_figures(winner);
    if (loser)
        figures.lower_bound = min_u32(figures.lower_bound, plan_figures(loser)->lower_bound);
    if (copies_win)
        snprintf(figures.strategy, sizeof figures.strategy, "%.*s%s",
                 (int)(sizeof figures.strategy - sizeof scratch_mark),
                 plan_figures(winner)->strategy, scratch_mark);
    plan_set_figures(winner, &figures);
}

struct plan *forms_search(const struct forms *forms, const struct runner *runner,
                          struct error *error)
{
    if (!forms->copied)
        return plan_search(forms->shape, forms->options, runner, error);
    struct form_plan copied = {0}, plain = {0};
    if (!search_form(forms->copied_shape, forms->copied, forms->options, runner, &copied, error) ||
        !search_form(forms->shape, forms->phase, forms->options, runner, &plain, error)) {
        plan_free(copied.plan);
        plan_free(plain.plan);
        return NULL;
    }
    debug_log("scratch: %u cycles with copies, and %u without", copied.horizon, plain.horizon);
    bool copies_win = copied.horizon < plain.horizon;
    struct plan *winner = copies_win ? copied.plan : plain.plan;
    struct plan *loser = copies_win ? plain.plan : copied.plan;
    if (winner)
        restate_figures(winner, loser, copies_win);
    plan_free(loser);
    return winner;
}

struct plan *forms_load(const struct forms *forms, const void *bytes, size_t size,
                        struct error *error)
{
    struct plan *plan = forms->copied ? plan_load(bytes, size, forms->copied, error) : NULL;
    if (plan && uses_scratch(plan))
        return plan;
    plan_free(plan);
    plan = plan_load(bytes, size, forms->phase, error);
    if (!plan || !uses_scratch(plan))
        return plan;
    plan_free(plan);
    error_set(error, ERROR_INPUT, "the plan is for other scratch memory");
    return NULL;
}

/* A form that breaks a limit loses, as it does in a search. */
static bool estimate(const struct shape *shape, const struct schedule_options *options,
                     const struct runner *runner, struct plan_cost *cost, struct error *error)
{
    if (estimate_cost(shape, options, runner, cost, error))
        return true;
    *cost = (struct plan_cost){.horizon = UINT32_MAX, .lower_bound = UINT32_MAX};
    return error->kind == ERROR_LIMIT;
}

bool forms_estimate(const struct forms *forms, const struct runner *runner, struct plan_cost *cost,
                    struct error *error)
{
    if (!forms->copied)
        return estimate_cost(forms->shape, forms->options, runner, cost, error);
    struct plan_cost copied, plain;
    if (!estimate(forms->copied_shape, forms->options, runner, &copied, error) ||
        !estimate(forms->shape, forms->options, runner, &plain, error))
        return false;
    *cost = copied.horizon < plain.horizon ? copied : plain;
    cost->lower_bound = min_u32(copied.lower_bound, plain.lower_bound);
    return cost->horizon != UINT32_MAX;
}

/* The scheduler knows a plan by the name that it gave it, which had no mark. */
static bool check_copied(const struct forms *forms, struct plan *plan, const struct runner *runner,
                         struct error *error)
{
    struct plan_figures marked = *plan_figures(plan), figures = marked;
    *strstr(figures.strategy, scratch_mark) = '\0';
    plan_set_figures(plan, &figures);
    if (!plan_check(plan, forms->copied_shape, forms->options, runner, error))
        return false;
    figures = *plan_figures(plan);
    memcpy(figures.strategy, marked.strategy, sizeof figures.strategy);
    plan_set_figures(plan, &figures);
    return true;
}

bool forms_check(const struct forms *forms, struct plan *plan, const struct runner *runner,
                 struct error *error)
{
    bool copied = uses_scratch(plan);
    bool fits = copied ? check_copied(forms, plan, runner, error)
                       : plan_check(plan, forms->shape, forms->options, runner, error);
    if (!fits || !forms->copied)
        return fits;
    const struct shape *other = copied ? forms->shape : forms->copied_shape;
    uint32_t other_bound;
    if (!estimate_lower_bound(other, forms->options, runner, &other_bound, error))
        return false;
    struct plan_figures figures = *plan_figures(plan);
    figures.lower_bound = min_u32(figures.lower_bound, other_bound);
    plan_set_figures(plan, &figures);
    return true;
}

const struct phase *forms_phase_of(const struct forms *forms, const struct plan *plan)
{
    return uses_scratch(plan) ? forms->copied : forms->phase;
}

void forms_drop_shapes(struct forms *forms)
{
    shape_free(forms->shape);
    shape_free(forms->copied_shape);
    forms->shape = forms->copied_shape = NULL;
}

void forms_clear(struct forms *forms)
{
    forms_drop_shapes(forms);
    phase_release(forms->copied);
    forms->copied = NULL;
}
