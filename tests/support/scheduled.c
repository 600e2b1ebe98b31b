#include "tests/support/scheduled.h"

#include <check.h>

struct row_table *scheduled_rows(const struct phase *phase, struct schedule_options options,
                                 const struct runner *runner)
{
    struct error error;
    struct shape *shape = shape_create(phase, runner, &error);
    struct plan *plan = shape ? plan_search(shape, &options, runner, &error) : NULL;
    struct row_table *table = plan ? plan_encode(plan, phase, runner, &error) : NULL;
    ck_assert_msg(table, "%s", error.message);
    plan_free(plan);
    shape_free(shape);
    return table;
}
