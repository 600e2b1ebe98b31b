#include "common/analysis/program.h"

#include <stdlib.h>

#include "common/base/array.h"

bool program_add(void *context, uint32_t id, struct phase *phase, struct error *error)
{
    struct program *program = context;
    if (!ARRAY_RESERVE(program->phases, program->room, program->count + 1)) {
        phase_release(phase);
        return error_no_memory(error);
    }
    program->tile_count = phase->tile_count;
    program->phases[program->count++] = (struct program_phase){id, phase};
    return true;
}

bool program_of_outcome(const struct job_outcome *outcome, struct program *program,
                        struct error *error)
{
    *program = (struct program){.tile_count = outcome->figures.tile_count};
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++) {
        const struct phase_result *result = &outcome->phases[i];
        if (!program_add(program, result->figures.id, phase_retain(result->phase), error)) {
            program_clear(program);
            return false;
        }
    }
    return true;
}

struct job_options options_for_outcome(const struct job_options *options)
{
    struct job_options rest = *options;
    rest.phase_id_count = 0;
    rest.relocate_by = 0;
    rest.want_trace = false;
    return rest;
}

static bool is_selected(const struct job_options *options, uint32_t id)
{
    for (uint32_t i = 0; i < options->phase_id_count; i++)
        if (options->phase_ids[i] == id)
            return true;
    return !options->phase_id_count;
}

static bool has_phase(const struct program *program, uint32_t id, struct error *error)
{
    for (size_t i = 0; i < program->count; i++)
        if (program->phases[i].id == id)
            return true;
    return error_set(error, ERROR_INPUT, "there is no phase %u", id);
}

bool program_select(const struct program *program, struct job_options *options,
                    struct program *selected, struct error *error)
{
    *selected = (struct program){.tile_count = program->tile_count};
    bool ok = true;
    for (size_t i = 0; ok && i < program->count; i++)
        if (is_selected(options, program->phases[i].id))
            ok = program_add(selected, program->phases[i].id,
                             phase_retain(program->phases[i].phase), error);
    for (uint32_t i = 0; ok && i < options->phase_id_count; i++)
        ok = has_phase(selected, options->phase_ids[i], error);
    options->phase_id_count = 0;
    if (!ok)
        program_clear(selected);
    return ok;
}

uint32_t program_scratch_tiles(const struct program *program, const struct job_options *options)
{
    if (options->scratch.bytes)
        return program->tile_count;
    uint32_t most = 0;
    for (size_t i = 0; i < program->count; i++) {
        const struct scratch_range *ranges = program->phases[i].phase->scratch;
        uint32_t tiles = 0;
        for (uint32_t tile = 0; ranges && tile < program->tile_count; tile++)
            tiles += ranges[tile].bytes > 0;
        most = max_u32(most, tiles);
    }
    return most;
}

void program_clear(struct program *program)
{
    for (size_t i = 0; i < program->count; i++)
        phase_release(program->phases[i].phase);
    free(program->phases);
    *program = (struct program){0};
}

struct hashed_phase {
    struct hash hash;
    uint32_t index;
};

static int by_hash(const void *left, const void *right)
{
    const struct hashed_phase *a = left, *b = right;
    if (a->hash.low != b->hash.low)
        return a->hash.low < b->hash.low ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

uint32_t *program_first_equals(const struct program *program, struct error *error)
{
    uint32_t *firsts = calloc(program->count + 1, sizeof *firsts);
    struct hashed_phase *sorted = calloc(program->count + 1, sizeof *sorted);
    if (!firsts || !sorted) {
        free(firsts);
        free(sorted);
        error_no_memory(error);
        return NULL;
    }
    for (uint32_t i = 0; i < program->count; i++)
        sorted[i] = (struct hashed_phase){phase_hash(program->phases[i].phase), i};
    qsort(sorted, program->count, sizeof *sorted, by_hash);
    for (size_t i = 0, first = 0; i < program->count; i++) {
        if (!hash_equal(sorted[i].hash, sorted[first].hash))
            first = i;
        firsts[sorted[i].index] = sorted[first].index;
    }
    free(sorted);
    return firsts;
}

uint64_t outcome_cycles(const struct job_outcome *outcome)
{
    uint64_t cycles = 0;
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++)
        cycles += outcome->phases[i].figures.solution.horizon;
    return cycles;
}

bool program_cycles(const struct job_service *service, const struct program *program,
                    const struct job_options *options, uint64_t *cycles, struct error *error)
{
    *cycles = 0;
    if (!program->count)
        return true;
    struct job_options figures_only = *options;
    figures_only.want_tables = figures_only.want_phases = figures_only.want_selected = false;
    struct job_outcome *outcome = service->run(service->context, program, &figures_only, error);
    if (!outcome)
        return false;
    *cycles = outcome_cycles(outcome);
    job_outcome_free(outcome);
    return true;
}
