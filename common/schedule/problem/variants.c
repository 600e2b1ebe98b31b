#include "common/schedule/problem/variants.h"

#include <string.h>

static bool same_streams(const struct problem *a, const struct problem *b)
{
    bool same = a->streams.count == b->streams.count;
    for (uint32_t s = 0; same && s < a->streams.count; s++) {
        const struct stream *left = &a->streams.items[s], *right = &b->streams.items[s];
        same = left->pieces->transfer == right->pieces->transfer && left->items == right->items &&
               left->receiver_count == right->receiver_count;
    }
    return same;
}

/* Lowest bound first, so that the rest can often be skipped. */
static void add_variant(struct variants *variants, const struct problem *variant)
{
    for (uint32_t i = 0; i < variants->count; i++)
        if (same_streams(variants->items[i], variant))
            return;
    uint32_t at = variants->count++;
    for (; at && variants->items[at - 1]->whole_bound > variant->whole_bound; at--)
        variants->items[at] = variants->items[at - 1];
    variants->items[at] = variant;
}

struct variants list_variants(struct work *work, const struct shape *shape,
                              const struct schedule_options *options)
{
    const struct problem *given = problem_create(work, shape);
    struct variants variants = {given, {given}, 1};
    for (enum width_rule rule = 0; options->select_widths && rule < (int)WIDTH_RULES; rule++) {
        const struct problem *variant =
            problem_with_widths(work, given, rule, options->keep_transfers);
        if (variant)
            add_variant(&variants, variant);
    }
    return variants;
}

void set_bounds(const struct variants *variants, const struct schedule_options *options,
                struct plan_figures *figures)
{
    const char *name = figures->strategy + strcspn(figures->strategy, "+");
    int64_t lower_bound = MAX_HORIZON, endpoint_bound = variants->given->endpoint_bound;
    for (uint32_t i = 0; i < variants->count; i++) {
        lower_bound = min_i64(lower_bound, proven_bound(variants->items[i], options));
        if (!strcmp(variants->items[i]->variant, name))
            endpoint_bound = variants->items[i]->endpoint_bound;
    }
    figures->lower_bound = (uint32_t)lower_bound;
    figures->endpoint_bound = (uint32_t)min_i64(endpoint_bound, MAX_HORIZON);
}
