/* The reader of rows files, whose tables must be as sound as stored ones. */
#include "common/rows/rows_reader.h"
#include "common/table/stored.h"
#include "tests/fuzz/fuzz.h"

static bool reload(void *context, uint32_t id, struct row_table *table, struct error *error)
{
    (void)context, (void)id;
    size_t size = table_stored_size(table);
    void *bytes = malloc(size);
    table_store(table, bytes);
    struct row_table *loaded = table_load(bytes, size, error);
    require(loaded && hash_equal(table_hash(loaded), table_hash(table)));
    table_release(loaded);
    table_release(table);
    free(bytes);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "r");
    struct error error = {0};
    if (!rows_read_file(file, reload, NULL, NULL, &error))
        require_one_line(&error);
    fclose(file);
    return 0;
}
