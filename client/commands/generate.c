/* xschedctl generate: writes a synthetic snapshot. */
#include "common/snapshot/generate.h"
#include "client/cli/command.h"
#include "client/files/output.h"
#include "common/machine/geometry.h"
#include "common/snapshot/writer.h"

enum { TRANSFERS = FLAG_LONG, TILES, REPEAT, SEED, SCHEMA_VERSION };

static const struct flag flags[] = {
    {'o', "output", "SNAPSHOT", "write to this file, not to standard output"},
    {TRANSFERS, "transfers", "N", "about this many over all phases (default: the usual size)"},
    {TILES, "tiles", "N", "2 to 1472 (default 1472)"},
    {REPEAT, "repeat", "N", "put the phases in a Repeat loop of N iterations"},
    {SEED, "seed", "N", "the same seed gives the same snapshot (default 0)"},
    {SCHEMA_VERSION, "schema-version", "3|4", "of the snapshot (default 3)"},
    {0},
};

struct generate_flags {
    struct workload_options workload;
    uint32_t version;
    const char *path;
};

static struct generate_flags read_request(struct invocation *call)
{
    const struct snapshot_limits limits = SNAPSHOT_DEFAULT_LIMITS;
    struct generate_flags request = {.workload.tile_count = MAX_TILES, .version = 3};
    for (int id; (id = next_flag(call)) != FLAG_END;) {
        if (id == 'o')
            request.path = call->value;
        else if (id == TRANSFERS)
            request.workload.transfers = (uint32_t)flag_integer(call, 1, INT32_MAX);
        else if (id == TILES)
            request.workload.tile_count = (uint32_t)flag_integer(call, 2, MAX_TILES);
        else if (id == REPEAT)
            request.workload.iterations =
                (uint32_t)flag_integer(call, 1, (int64_t)limits.iterations);
        else if (id == SEED)
            request.workload.seed = (uint64_t)flag_integer(call, 0, INT64_MAX);
        else
            request.version = (uint32_t)flag_integer(call, 3, 4);
    }
    request.workload.name = call->operands[0];
    if (!workload_find(request.workload.name))
        usage_error(call, "unknown workload '%s'", request.workload.name);
    return request;
}

static bool write_phase(void *context, uint32_t id, struct phase *phase, struct error *error)
{
    struct snapshot_writer *writer = context;
    snapshot_write_phase(writer, id, phase);
    phase_release(phase);
    return !ferror(writer->file) || error_cancelled(error);
}

static enum exit_status run(struct invocation *call)
{
    struct generate_flags request = read_request(call);
    struct output output;
    struct error error;
    if (!output_open(&output, request.path, &error))
        return command_fail(&error);
    struct snapshot_writer writer =
        snapshot_write_begin(output.stream, request.version, request.workload.tile_count);
    /* A write error stops the workload, and is left for the commit to name. */
    if (!workload_generate(&request.workload, write_phase, &writer, &error) &&
        !ferror(output.stream)) {
        output_discard(&output);
        return command_fail(&error);
    }
    snapshot_write_end(&writer);
    return output_commit(&output, &error) ? EXIT_DONE : command_fail(&error);
}

#define WORKLOAD(name, function, transfers, summary) "\n  " name ": " summary " (" #transfers ")"

const struct command generate_command = {
    .name = "generate",
    .operands = "WORKLOAD",
    .operand_count = 1,
    .summary = "write a synthetic snapshot",
    .flags = flags,
    .notes = "workloads, with their usual number of transfers on 1472 tiles:"
#include "common/snapshot/workloads.def"
    ,
    .run = run,
};
