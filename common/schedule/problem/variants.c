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

/* Of two that are nearly as good, the earlier changes less, and is the likelier to reach its bound.
 */
static bool promises_more(const struct problem *later, const struct problem *earlier)
{
    return later->whole_bound + later->whole_bound / SAME_BOUND_DIVISOR < earlier->whole_bound;
}

/* Lowest bound first, so that the rest can often be skipped. */
static void add_variant(struct variants *variants, const struct problem *variant)
{
    for (uint32_t i = 0; i < variants->count; i++)
        if (same_streams(variants->items[i], variant))
            return;
    uint32_t at = variants->count++;
    for (; at && promises_more(variant, variants->items[at - 1]); at--)
        variants->items[at] = variants->items[at - 1];
    variants->items[at] = variant;
}

struct variants list_variants(struct work *work, const struct shape *shape,
                              const struct schedule_options *options)
{
    const struct problem *given = problem_create(work, shape);
    struct variants variants = {given, NULL, {given}, 1};
    for (enum width_rule rule = 0; options->select_widths && rule < (int)WIDTH_RULES; rule++) {
        const struct problem *variant =
            problem_with_widths(work, given, rule, options->keep_transfers);
        if (variant)
            add_variant(&variants, variant);
        if (rule == WIDTHS_WITH_COPIES)
            variants.with_copies = variant;
    }
    return variants;
}

/* Fillers add to a variant's name, and a long name may have lost its end. */
static const struct problem *named_variant(const struct variants *variants, const char *strategy)
{
    const char *name = strategy + strcspn(strategy, "+");
    const struct problem *best = variants->given;
    size_t most = 0;
    for (uint32_t i = 0; i < variants->count; i++) {
        const char *variant = variants->items[i]->variant;
        if (!strcmp(variant, name))
            return variants->items[i];
        size_t shared = (size_t)min_i64((int64_t)strlen(variant), (int64_t)strlen(name));
        if (shared > most && !strncmp(variant, name, shared)) {
            best = variants->items[i];
            most = shared;
        }
    }
    return best;
}

void set_bounds(const struct variants *variants, const struct schedule_options *options,
                struct plan_figures *figures)
{
    int64_t lower_bound = MAX_HORIZON;
    int64_t endpoint_bound = named_variant(variants, figures->strategy)->endpoint_bound;
    for (uint32_t i = 0; i < variants->count; i++)
        lower_bound = min_i64(lower_bound, proven_bound(variants->items[i], options));
    figures->lower_bound = (uint32_t)lower_bound;
    figures->endpoint_bound = (uint32_t)min_i64(endpoint_bound, MAX_HORIZON);
}
