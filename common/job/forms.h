/*
 * The forms in which a phase goes to the scheduler: as it is, and, where scratch memory lets more
 * of it be paired, with copies (common/snapshot/copies.h). Both are searched and the better plan is
 * kept, so scratch never lengthens a phase. A plan's strategy says which form it is for.
 */
#ifndef XSCHED_JOB_FORMS_H
#define XSCHED_JOB_FORMS_H

#include "common/schedule/schedule.h"

/* Set the first two fields, which must outlive it, and zero the rest. */
struct forms {
    const struct phase *phase;
    const struct schedule_options *options;

    struct phase *copied; /* NULL if there is no second form, or until the shapes are made */
    struct shape *shape, *copied_shape;
};

/* Whether these options make any use of scratch memory. */
bool forms_may_copy(const struct schedule_options *options);

/* Makes what is missing. The calls below need the shapes. */
bool forms_make_shapes(struct forms *forms, const struct runner *runner, struct error *error);

/* Without a second form, these are shape_hash(), plan_search() and plan_load(). */
bool forms_hash(const struct forms *forms, struct hash *hash, struct error *error);
struct plan *forms_search(const struct forms *forms, const struct runner *runner,
                          struct error *error);
struct plan *forms_load(const struct forms *forms, const void *bytes, size_t size,
                        struct error *error);

/* Likewise plan_check(), on a plan from forms_load(), and estimate_cost(). */
bool forms_check(const struct forms *forms, struct plan *plan, const struct runner *runner,
                 struct error *error);
bool forms_estimate(const struct forms *forms, const struct runner *runner, struct plan_cost *cost,
                    struct error *error);

/* What to encode a plan from forms_search() or forms_load() with. */
const struct phase *forms_phase_of(const struct forms *forms, const struct plan *plan);

void forms_drop_shapes(struct forms *forms);
void forms_clear(struct forms *forms);

#endif
