#include "client/files/whole_snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "client/channel/input.h"
#include "common/base/array.h"
#include "common/json/scan.h"
#include "common/snapshot/reader.h"

static bool keep_text(void *context, const char *text, size_t size, struct error *error)
{
    struct whole_snapshot *snapshot = context;
    if (!ARRAY_RESERVE(snapshot->text, snapshot->room, snapshot->size + size + JSON_PADDING))
        return error_no_memory(error);
    memcpy(snapshot->text + snapshot->size, text, size);
    snapshot->size += size;
    memset(snapshot->text + snapshot->size, 0, JSON_PADDING);
    return true;
}

static bool keep_phase(void *context, uint32_t id, struct phase *phase, struct error *error)
{
    struct whole_snapshot *snapshot = context;
    return program_add(&snapshot->program, id, phase, error);
}

bool whole_snapshot_read(const char *path, struct whole_snapshot *snapshot, struct error *error)
{
    struct snapshot_options options = {
        .sink = keep_phase, .copy_text = keep_text, .context = snapshot};
    return input_read_snapshot(path, &options, &snapshot->program.tile_count, error);
}

void whole_snapshot_clear(struct whole_snapshot *snapshot)
{
    free(snapshot->text);
    program_clear(&snapshot->program);
    *snapshot = (struct whole_snapshot){0};
}
