/* xschedctl remap: writes a snapshot again, with its tiles renumbered for fewer cycles. */
#include "common/analysis/remap.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/analysis.h"
#include "client/files/output.h"
#include "client/files/whole_snapshot.h"
#include "common/report/emitter.h"
#include "common/snapshot/renumber.h"

enum { FLAG_PIN = FLAG_LONG, FLAG_JSON };

static const struct flag flags[] = {
    {'o', "output", "MAPPED.json", "write the renumbered snapshot here; - is stdout"},
    {FLAG_PIN, "pin", "TILE[-TILE]", "these tiles keep their numbers; may be repeated"},
    {FLAG_JSON, "json", NULL, "print the cycles as one JSON object"},
    {0},
};

struct remapping {
    struct submission submission;
    const char *path, *output;
    bool json;
    bool pinned[MAX_TILES];
    uint32_t last_pinned;

    struct whole_snapshot snapshot;
    struct tile_map map;
};

/* MAX_TILES or more if there is no tile's number. */
static unsigned long take_tile(const char **text)
{
    if (!isdigit((unsigned char)**text))
        return MAX_TILES;
    char *end;
    unsigned long tile = strtoul(*text, &end, 10);
    *text = end;
    return tile;
}

static void take_pin(struct remapping *remapping, const struct invocation *call)
{
    const char *text = call->value;
    unsigned long first = take_tile(&text), last = first;
    if (*text == '-') {
        text++;
        last = take_tile(&text);
    }
    if (*text || first > last || last >= MAX_TILES)
        usage_error(call, "--pin takes TILE or FIRST-LAST, from 0 to %d, not '%s'", MAX_TILES - 1,
                    call->value);
    for (unsigned long tile = first; tile <= last; tile++)
        remapping->pinned[tile] = true;
    remapping->last_pinned = max_u32(remapping->last_pinned, (uint32_t)last);
}

static void read_flags(struct remapping *remapping, struct invocation *call)
{
    for (int id; (id = next_flag(call)) != FLAG_END;) {
        if (id == 'o')
            remapping->output = call->value;
        else if (id == FLAG_PIN)
            take_pin(remapping, call);
        else if (id == FLAG_JSON)
            remapping->json = true;
        else
            submission_take_flag(&remapping->submission, call, id);
    }
    remapping->path = call->operands[0];
    if (!remapping->output)
        usage_error(call, "name the snapshot to write with -o");
    analysis_check(&remapping->submission, call);
    submission_warn(&remapping->submission);
}

static bool find_map(const struct job_service *service, void *context, struct error *error)
{
    struct remapping *remapping = context;
    const struct program *program = &remapping->snapshot.program;
    if (!whole_snapshot_read(remapping->path, &remapping->snapshot, error))
        return false;
    if (remapping->last_pinned >= program->tile_count)
        return error_set(error, ERROR_INPUT, "--pin names tile %u, but there are only %u tiles",
                         remapping->last_pinned, program->tile_count);
    return remap_program(service, program, &remapping->submission.options, remapping->pinned,
                         &remapping->map, error);
}

static bool write_snapshot(const struct remapping *remapping, struct error *error)
{
    const struct whole_snapshot *snapshot = &remapping->snapshot;
    struct output output;
    if (!output_open(&output, remapping->output, error))
        return false;
    snapshot_renumber_text(snapshot->text, snapshot->size, remapping->map.to,
                           snapshot->program.tile_count, output.stream);
    return output_commit(&output, error);
}

static bool print_cycles(const struct remapping *remapping, struct error *error)
{
    uint32_t moved = 0;
    for (uint32_t tile = 0; tile < remapping->snapshot.program.tile_count; tile++)
        moved += remapping->map.to[tile] != tile;
    bool stdout_taken = strcmp(remapping->output, "-") == 0;
    struct emitter emitter = {.out = stdout_taken ? stderr : stdout, .json = remapping->json};
    emit_open(&emitter, NULL, '{');
    emit_number(&emitter, "cyclesBefore", remapping->map.cycles_before);
    emit_number(&emitter, "cyclesAfter", remapping->map.cycles_after);
    emit_number(&emitter, "movedTiles", moved);
    emit_close(&emitter, '}');
    return emit_finish(&emitter, error);
}

static enum exit_status remap(struct remapping *remapping, const struct invocation *call)
{
    struct error error;
    if (!output_check(remapping->output, remapping->path, &error))
        return command_fail(&error);
    enum exit_status status =
        analysis_run(&remapping->submission, call, remapping->path, find_map, remapping);
    if (status == EXIT_DONE &&
        !(write_snapshot(remapping, &error) && print_cycles(remapping, &error)))
        return command_fail(&error);
    return status;
}

static enum exit_status run(struct invocation *call)
{
    struct remapping remapping = {.submission = submission_default()};
    read_flags(&remapping, call);
    enum exit_status status = remap(&remapping, call);
    whole_snapshot_clear(&remapping.snapshot);
    submission_free(&remapping.submission);
    return status;
}

const struct command remap_command = {
    .name = "remap",
    .operands = "SNAPSHOT",
    .operand_count = 1,
    .summary = "renumber a snapshot's tiles, so that it takes fewer cycles",
    .flags = flags,
    .more_flags = submission_flags,
    .notes =
        "The map suits the flags that are given here; most of the gain needs --select-widths.\n"
        "In the output, tile_map[old] is a tile's new number.",
    .run = run,
};
