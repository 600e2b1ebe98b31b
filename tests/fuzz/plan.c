/* A plan from another machine: loaded, encoded and verified. */
#include "common/schedule/schedule.h"
#include "common/verify/verify.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const struct phase *phase = known_phase(data[0]);
    const struct runner runner = {0};
    struct error error = {0};
    struct plan *plan = plan_load(data + 1, size - 1, phase, &error);
    struct row_table *table = plan ? plan_encode(plan, phase, &runner, &error) : NULL;
    if (table && verify_table(phase, table, &runner, &error))
        phase_release(plan_selected_phase(plan, phase, &error));
    else
        require_one_line(&error);
    table_release(table);
    plan_free(plan);
    return 0;
}
