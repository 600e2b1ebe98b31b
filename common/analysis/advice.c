/* Each piece of advice is tried, so its gain is the one that a user who follows it gets. */
#include "common/analysis/explain.h"

#include "common/analysis/remap.h"

enum {
    SCRATCH_BYTES = 32 << 10, /* one element, which holds the longest message */
    LEAST_GAIN_SHARE = 1000,  /* a gain of under one part in this many is not worth a line */
};

struct adviser {
    const struct job_service *service;
    struct job_options options;
    struct program program;
    struct explanation *explanation;
    struct error *error;
};

/* `simpler` is what the program takes with only a part of this advice, or none of it. */
static void keep_if_better(struct adviser *adviser, struct advice advice, uint64_t simpler)
{
    struct explanation *explanation = adviser->explanation;
    if (advice.cycles + explanation->cycles / LEAST_GAIN_SHARE >= simpler)
        return;
    uint32_t at = explanation->advice_count++;
    for (; at && explanation->advice[at - 1].cycles > advice.cycles; at--)
        explanation->advice[at] = explanation->advice[at - 1];
    explanation->advice[at] = advice;
}

/* A change that breaks a limit, such as --max-row-words, is no gain and no error. */
static bool measure(struct adviser *adviser, const struct program *program,
                    const struct job_options *options, uint64_t *cycles)
{
    if (program_cycles(adviser->service, program, options, cycles, adviser->error))
        return true;
    *cycles = adviser->explanation->cycles;
    return adviser->error->kind == ERROR_LIMIT;
}

static bool try_effort(struct adviser *adviser)
{
    const struct explanation *explanation = adviser->explanation;
    struct job_options options = adviser->options;
    bool near_bound =
        explanation->lower_bound + explanation->cycles / LEAST_GAIN_SHARE >= explanation->cycles;
    if (options.schedule.effort == EFFORT_MAX ||
        (near_bound && options.schedule.effort != EFFORT_FAST))
        return true;
    options.schedule.effort = EFFORT_MAX;
    struct advice advice = {.kind = ADVICE_EFFORT};
    if (!measure(adviser, &adviser->program, &options, &advice.cycles))
        return false;
    keep_if_better(adviser, advice, explanation->cycles);
    return true;
}

/* Tries the options alone, then with a tile map. */
static bool try_with_map(struct adviser *adviser, const struct job_options *options,
                         struct advice alone, enum advice_kind mapped_kind, uint64_t alone_to_beat,
                         uint64_t mapped_to_beat, struct tile_map *map)
{
    if (!remap_program(adviser->service, &adviser->program, options, NULL, map, adviser->error))
        return adviser->error->kind == ERROR_LIMIT;
    struct advice mapped = alone;
    alone.cycles = map->cycles_before;
    keep_if_better(adviser, alone, alone_to_beat);
    mapped.kind = mapped_kind;
    mapped.cycles = map->cycles_after;
    keep_if_better(adviser, mapped, alone.cycles < mapped_to_beat ? alone.cycles : mapped_to_beat);
    return true;
}

static bool try_pairing(struct adviser *adviser)
{
    uint64_t cycles = adviser->explanation->cycles;
    struct tile_map map = {.cycles_before = cycles, .cycles_after = cycles};
    struct job_options options = adviser->options;
    options.schedule.select_widths = true;
    if (!try_with_map(adviser, &options, (struct advice){.kind = ADVICE_WIDTHS}, ADVICE_MAP, cycles,
                      cycles, &map))
        return false;

    struct advice advice = {.kind = ADVICE_SCRATCH,
                            .scratch = untouched_range(&adviser->program, SCRATCH_BYTES)};
    if (!advice.scratch.bytes || program_scratch_tiles(&adviser->program, &options))
        return true;
    options.scratch = (struct scratch_range){advice.scratch.address, advice.scratch.bytes};
    return try_with_map(adviser, &options, advice, ADVICE_MAP_AND_SCRATCH, map.cycles_before,
                        map.cycles_after, &map);
}

/* The program with one phase, wherever it occurs, replaced. It borrows the new one. */
static bool replace_phase(struct adviser *adviser, const struct costly_phase *costly,
                          struct phase *replacement, struct program *changed)
{
    const struct program *program = &adviser->program;
    bool ok = true;
    for (size_t i = 0, next = 0; ok && i < program->count; i++) {
        struct program_phase entry = program->phases[i];
        if (next < costly->count && entry.id == costly->ids[next]) {
            entry.phase = replacement;
            next++;
        }
        ok = program_add(changed, entry.id, phase_retain(entry.phase), adviser->error);
    }
    return ok;
}

static bool try_move(struct adviser *adviser, uint32_t rank)
{
    const struct costly_phase *costly = &adviser->explanation->costly[rank];
    const struct phase *given = adviser->program.phases[costly->index].phase;
    struct advice advice = {.kind = ADVICE_MOVE, .phase = rank};
    /* Where one transfer reads what another writes, moving the reads would change the program. */
    if (costly->bottleneck.has_dependencies || !find_buffer_move(given, &advice.move))
        return true;
    struct phase *moved = phase_move_buffer(given, advice.move, adviser->error);
    struct program changed = {0};
    bool ok = moved && replace_phase(adviser, costly, moved, &changed) &&
              measure(adviser, &changed, &adviser->options, &advice.cycles);
    if (ok)
        keep_if_better(adviser, advice, adviser->explanation->cycles);
    program_clear(&changed);
    phase_release(moved);
    return ok;
}

bool explain_advise(const struct job_service *service, const struct job_options *options,
                    const struct job_outcome *outcome, struct explanation *explanation,
                    struct error *error)
{
    struct adviser adviser = {service, options_for_outcome(options), {0}, explanation, error};
    explanation->select_widths = options->schedule.select_widths;
    explanation->advised = true;
    bool ok = program_of_outcome(outcome, &adviser.program, error) && try_effort(&adviser) &&
              try_pairing(&adviser);
    for (uint32_t rank = 0; ok && rank < explanation->costly_count; rank++)
        ok = try_move(&adviser, rank);
    program_clear(&adviser.program);
    return ok;
}
