#include <stdlib.h>
#include <string.h>

#include "client/channel/request.h"
#include "client/cli/control.h"
#include "client/files/output.h"
#include "common/rows/rows_writer.h"

enum { FINGERPRINT_DIGITS = 16 };

static const struct flag flags[] = {
    {'o', "output", "ROWS.json", "write the rows here, not to stdout"},
    {0},
};

static uint64_t read_fingerprint(const struct invocation *call)
{
    const char *text = call->operands[0];
    if (strspn(text, "0123456789abcdefABCDEF") != FINGERPRINT_DIGITS || text[FINGERPRINT_DIGITS])
        usage_error(call, "a fingerprint is %d hex digits, not '%s'", FINGERPRINT_DIGITS, text);
    return strtoull(text, NULL, 16);
}

static bool write_table(const struct row_table *table, const char *path, struct error *error)
{
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    struct rows_writer writer = rows_write_begin(output.stream, table->tile_count);
    rows_write_phase(&writer, 0, table, NULL);
    rows_write_end(&writer);
    return output_commit(&output, error);
}

struct wanted_table {
    uint64_t fingerprint;
    struct row_table *table;
};

static bool fetch(struct connection *connection, void *context, struct error *error)
{
    struct wanted_table *wanted = context;
    wanted->table = request_get(connection, wanted->fingerprint, error);
    return wanted->table != NULL;
}

static enum exit_status run(struct invocation *call)
{
    const char *path = NULL;
    while (next_flag(call) != FLAG_END)
        path = call->value;
    struct wanted_table wanted = {.fingerprint = read_fingerprint(call)};
    struct error error;
    enum exit_status status = control_run(call, fetch, &wanted);
    if (status == EXIT_DONE && !write_table(wanted.table, path, &error))
        status = command_fail(&error);
    table_release(wanted.table);
    return status;
}

const struct command get_command = {
    .name = "get",
    .operands = "FINGERPRINT",
    .operand_count = 1,
    .summary = "fetch a cached row table by its fingerprint, as phase 0",
    .flags = flags,
    .run = run,
};
