/* xschedctl generate: writes a synthetic snapshot. */
#include "common/snapshot/generate.h"
#include "client/cli/command.h"
#include "client/files/output.h"
#include "common/machine/geometry.h"
#include "common/machine/memory.h"
#include "common/snapshot/collectives.h"
#include "common/snapshot/writer.h"

enum { TRANSFERS = FLAG_LONG, TILES, REPEAT, GROUP, WORDS, IN_PLACE, SEED, SCHEMA_VERSION };

static const struct flag flags[] = {
    {'o', "output", "SNAPSHOT", "write to this file, not to standard output"},
    {TRANSFERS, "transfers", "N", "about this many over all phases (default: the usual size)"},
    {TILES, "tiles", "N", "2 to 1472 (default 1472)"},
    {REPEAT, "repeat", "N", "put the phases in a Repeat loop of N iterations"},
    {GROUP, "group", "N", "of a collective: the tiles that act together"},
    {WORDS, "words", "N", "of a collective: the size of a block"},
    {IN_PLACE, "in-place", NULL, "of a collective: read and write in one buffer"},
    {SEED, "seed", "N", "the same seed gives the same snapshot (default 0)"},
    {SCHEMA_VERSION, "schema-version", "3|4", "of the snapshot (default 3)"},
    {0},
};

struct generate_flags {
    struct workload_options workload;
    struct collective_options collective; /* has a name only if the operand is one */
    struct phase *phase; /* the collective, made before any output since it may not fit */
    uint32_t version;
    const char *path;
};

static void take_name(const struct invocation *call, struct generate_flags *request)
{
    const char *name = call->operands[0];
    struct workload_options *workload = &request->workload;
    struct collective_options *collective = &request->collective;
    if (workload_find(name)) {
        if (collective->group || collective->words || collective->in_place)
            usage_error(call, "--group, --words and --in-place go only with a collective");
        workload->name = name;
    } else if (collective_find(name)) {
        if (workload->transfers || workload->iterations)
            usage_error(call,
                        "a collective takes --group and --words, not --transfers or --repeat");
        collective->name = name;
        collective->tile_count = workload->tile_count;
        collective->seed = workload->seed;
    } else {
        usage_error(call, "unknown workload '%s'", name);
    }
}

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
        else if (id == GROUP)
            request.collective.group = (uint32_t)flag_integer(call, 2, MAX_TILES);
        else if (id == WORDS)
            request.collective.words = (uint32_t)flag_integer(call, 1, MEMORY_END / WORD_BYTES);
        else if (id == IN_PLACE)
            request.collective.in_place = true;
        else if (id == SEED)
            request.workload.seed = (uint64_t)flag_integer(call, 0, INT64_MAX);
        else
            request.version = (uint32_t)flag_integer(call, 3, 4);
    }
    take_name(call, &request);
    return request;
}

static bool write_phase(void *context, uint32_t id, struct phase *phase, struct error *error)
{
    struct snapshot_writer *writer = context;
    snapshot_write_phase(writer, id, phase);
    phase_release(phase);
    return !ferror(writer->file) || error_cancelled(error);
}

static bool write_phases(const struct generate_flags *request, struct snapshot_writer *writer,
                         struct error *error)
{
    if (request->workload.name)
        return workload_generate(&request->workload, write_phase, writer, error);
    return write_phase(writer, 0, phase_retain(request->phase), error);
}

static enum exit_status write_snapshot(struct generate_flags request)
{
    struct output output;
    struct error error;
    if (!output_open(&output, request.path, &error))
        return command_fail(&error);
    struct snapshot_writer writer =
        snapshot_write_begin(output.stream, request.version, request.workload.tile_count);
    /* A write error stops the workload, and is left for the commit to name. */
    if (!write_phases(&request, &writer, &error) && !ferror(output.stream)) {
        output_discard(&output);
        return command_fail(&error);
    }
    snapshot_write_end(&writer);
    return output_commit(&output, &error) ? EXIT_DONE : command_fail(&error);
}

static enum exit_status run(struct invocation *call)
{
    struct generate_flags request = read_request(call);
    struct error error;
    if (request.collective.name &&
        !(request.phase = collective_generate(&request.collective, &error)))
        return command_fail(&error);
    enum exit_status status = write_snapshot(request);
    phase_release(request.phase);
    return status;
}

#define WORKLOAD(name, function, transfers, summary) "\n  " name ": " summary " (" #transfers ")"
#define COLLECTIVE(name, function, group, words, summary) \
    "\n  " name ": " summary " (" #group ", " #words ")"

const struct command generate_command = {
    .name = "generate",
    .operands = "WORKLOAD",
    .operand_count = 1,
    .summary = "write a synthetic snapshot",
    .flags = flags,
    .notes = "workloads, with their usual number of transfers on 1472 tiles:"
#include "common/snapshot/workloads.def"
             "\n\ncollectives, with their usual group and words:"
#include "common/snapshot/collectives.def"
    ,
    .run = run,
};
