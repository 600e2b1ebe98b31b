/* The one form in which the verifier says what is wrong. */
#ifndef XSCHED_VERIFY_FAULT_H
#define XSCHED_VERIFY_FAULT_H

#include <stdint.h>

#include "common/base/error.h"

/* "tile T, cycle C: RULE: cause". The rule is "R1" to "R12", or "table" for a false claim. */
void fault_describe(struct error *error, const char *rule, uint32_t tile, uint32_t cycle,
                    const char *format, ...) __attribute__((cold, format(printf, 5, 6)));

/* Is false, in a way that compilers and analysers can see. */
#define FAULT(...) (fault_describe(__VA_ARGS__), false)

#endif
