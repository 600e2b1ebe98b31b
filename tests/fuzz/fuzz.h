/* What the libFuzzer targets share. A target aborts where a promise is broken. */
#ifndef XSCHED_TESTS_FUZZ_H
#define XSCHED_TESTS_FUZZ_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/generate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

static inline void require_one_line(const struct error *error)
{
    require(error->kind != ERROR_NONE && error->message[0] && !strchr(error->message, '\n'));
}

/* Tables and plans are checked against a phase, which the first byte of the input chooses. */
enum { KNOWN_PHASES = 12 };

static inline bool keep_known_phase(void *context, uint32_t id, struct phase *phase,
                                    struct error *error)
{
    (void)error;
    ((struct phase **)context)[id] = phase;
    return true;
}

static inline const struct phase *known_phase(uint8_t choice)
{
    static const struct workload_options sources[KNOWN_PHASES / 4] = {
        {"random", 6, 24, 3, 1}, {"random", 4, 12, 1, 2}, {"mlp", 6, 30, 1, 3}};
    static struct phase *phases[KNOWN_PHASES];
    struct error error;
    for (size_t i = 0; !phases[KNOWN_PHASES - 1]; i++)
        require(workload_generate(&sources[i], keep_known_phase, phases + 4 * i, &error));
    return phases[choice % KNOWN_PHASES];
}

#endif
