/* The decoder of stored tables, and the verifier on whatever it lets through. */
#include "common/table/footprint.h"
#include "common/table/stored.h"
#include "common/verify/verify.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size-- == 0)
        return 0;
    const struct phase *phase = known_phase(*data++);
    struct error error = {0};
    struct row_table *table = table_load(data, size, &error);
    if (table) {
        require(table_stored_size(table) == size);
        void *again = malloc(size);
        table_store(table, again);
        require(memcmp(again, data, size) == 0);
        free(again);
        free(footprint_measure(table, &error));
    }
    if (!table || !verify_table(phase, table, &(struct runner){0}, &error))
        require_one_line(&error);
    table_release(table);
    return 0;
}
