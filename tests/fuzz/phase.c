/* The decoder of stored phases. */
#include "common/snapshot/canonical.h"
#include "common/table/footprint.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    struct phase *phase = phase_load(data, size, NULL, &error);
    if (phase) {
        require(phase_stored_size(phase) == size);
        free(footprint_estimate(phase, &error));
    } else {
        require_one_line(&error);
    }
    phase_release(phase);
    return 0;
}
