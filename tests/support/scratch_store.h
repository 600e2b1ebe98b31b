/* A store in a temporary folder. A failure here fails the test. Link with libdaemon.a. */
#ifndef XSCHED_TESTS_SCRATCH_STORE_H
#define XSCHED_TESTS_SCRATCH_STORE_H

#include <limits.h>

#include "daemon/cache/store.h"

struct scratch_store {
    char folder[PATH_MAX / 2], data[PATH_MAX];
    struct counters counters;
    struct store *store; /* NULL while closed */
};

void scratch_store_create(struct scratch_store *scratch);
void scratch_store_remove(struct scratch_store *scratch);

/* Gives it the data.mdb.gz of a folder in tests/fixtures. */
void scratch_store_unpack(const struct scratch_store *scratch, const char *fixtures);

/* Closes it first, if it is open. */
struct store *scratch_store_open(struct scratch_store *scratch, uint64_t size_limit);
void scratch_store_close(struct scratch_store *scratch);

#endif
