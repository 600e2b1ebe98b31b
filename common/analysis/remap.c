/* A model of the ports proposes a map, and scheduling decides between that and the input. */
#include "common/analysis/remap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/seating.h"
#include "common/base/debug.h"
#include "common/snapshot/renumber.h"

enum {
    MOST_PHASES = 64, /* the weightiest; the model leaves out the rest */

    /* The search for partners then takes about as long as reading and scheduling do. */
    STEPS_PER_DESTINATION = 200,
    LEAST_STEPS = 1000000,
};

struct proposal {
    const struct program *whole, *counted;
    const struct job_options *options;
    const bool *pinned;
    bool counts_on_scratch;
    uint32_t *first_equals; /* of the counted phases */
    uint16_t to[MAX_TILES];
};

/* A Paired64 transfer needs its receivers to stay whole pairs. */
static const bool *find_wedded(struct work *work, const struct program *program, const bool *pinned)
{
    bool *wedded = ZEROED(work, bool, program->tile_count);
    for (size_t p = 0; p < program->count; p++) {
        const struct phase *phase = program->phases[p].phase;
        for (uint32_t t = 0; t < phase->transfer_count; t++) {
            const struct transfer *transfer = &phase->transfers[t];
            for (uint32_t i = 0; transfer->paired && i < transfer->destination_count; i++)
                wedded[phase->destination_tiles[transfer->first_destination + i]] = true;
        }
    }
    for (uint32_t tile = 0; tile < program->tile_count; tile++) {
        uint32_t partner = tile_partner(tile);
        wedded[tile] |= partner == program->tile_count || (pinned[tile] && pinned[partner]);
    }
    return wedded;
}

/* The last of an odd number of tiles has no partner, and any other might need one. */
static const bool *find_pinned(struct work *work, uint32_t tile_count, const bool *given)
{
    bool *pinned = ZEROED(work, bool, tile_count);
    if (given)
        memcpy(pinned, given, tile_count * sizeof *pinned);
    if (tile_count % 2)
        pinned[tile_count - 1] = true;
    return pinned;
}

/* Keys whose low half is a phase's index. The weightiest are last. */
static uint64_t *rank_phases(struct work *work, const struct program *program,
                             const uint32_t *repeats)
{
    uint64_t *keys = NEW(work, uint64_t, program->count);
    for (uint32_t p = 0; p < program->count; p++) {
        uint64_t weight = (uint64_t)repeats[p] * busiest_port_words(program->phases[p].phase);
        keys[p] = (weight < UINT32_MAX ? weight : UINT32_MAX) << 32 | p;
    }
    sort_keys(keys, program->count);
    return keys;
}

static void weigh_phases(struct work *work, const struct proposal *proposal,
                         struct partner_request *request)
{
    const struct program *program = proposal->counted;
    uint32_t *repeats = ZEROED(work, uint32_t, program->count);
    for (size_t p = 0; p < program->count; p++) {
        repeats[proposal->first_equals[p]]++;
        request->steps +=
            (int64_t)STEPS_PER_DESTINATION * program->phases[p].phase->destination_count;
    }
    const uint64_t *keys = rank_phases(work, program, repeats);
    struct weighted_traffic *phases = NEW(work, struct weighted_traffic, MOST_PHASES);
    for (size_t i = program->count; i-- && keys[i] >> 32 && request->phase_count < MOST_PHASES;) {
        uint32_t p = (uint32_t)keys[i];
        phases[request->phase_count++] = (struct weighted_traffic){
            traffic_measure(work, program->phases[p].phase, request->scratch), (float)repeats[p]};
    }
    request->phases = phases;
}

static void propose(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct proposal *proposal = argument;
    uint32_t tiles = proposal->whole->tile_count;
    struct partner_request request = {
        .tile_count = tiles,
        .scratch = proposal->counts_on_scratch,
        .pinned = find_pinned(work, tiles, proposal->pinned),
        .steps = LEAST_STEPS,
    };
    request.wedded = find_wedded(work, proposal->whole, request.pinned);
    weigh_phases(work, proposal, &request);
    if (!proposal->options->schedule.select_widths)
        request.steps = 0;
    const uint32_t *partner = choose_partners(work, &request);
    seat_pairs(work, &request, partner, proposal->to);
}

bool program_renumber(const struct program *program, const uint16_t *to, struct program *mapped,
                      struct error *error)
{
    *mapped = (struct program){.tile_count = program->tile_count};
    for (size_t p = 0; p < program->count; p++) {
        struct phase *phase = phase_renumber(program->phases[p].phase, to, error);
        if (!phase || !program_add(mapped, program->phases[p].id, phase, error)) {
            program_clear(mapped);
            return false;
        }
    }
    return true;
}

static bool try_map(const struct job_service *service, const struct proposal *proposal,
                    struct tile_map *best, struct error *error)
{
    const uint16_t *to = proposal->to;
    size_t size = proposal->whole->tile_count * sizeof *to;
    if (memcmp(to, best->to, size) == 0)
        return true;

    struct program mapped;
    uint64_t cycles = 0;
    bool ok = program_renumber(proposal->counted, to, &mapped, error) &&
              program_cycles(service, &mapped, proposal->options, &cycles, error);
    program_clear(&mapped);
    if (!ok)
        return error->kind == ERROR_LIMIT; /* its rows are too large: so it is not the best */
    debug_log("remap: the map gives %" PRIu64 " cycles against %" PRIu64, cycles,
              best->cycles_after);
    if (cycles < best->cycles_after) {
        best->cycles_after = cycles;
        memcpy(best->to, to, size);
    }
    return true;
}

static bool try_model(const struct job_service *service, struct proposal *proposal, bool scratch,
                      struct tile_map *best, struct error *error)
{
    proposal->counts_on_scratch = scratch;
    return work_run(&(struct runner){0}, propose, proposal, NULL, error) &&
           try_map(service, proposal, best, error);
}

static bool find_map(const struct job_service *service, struct proposal *proposal,
                     struct tile_map *map, struct error *error)
{
    if (!program_cycles(service, proposal->counted, proposal->options, &map->cycles_before, error))
        return false;
    map->cycles_after = map->cycles_before;
    if (!map->cycles_before)
        return true;
    proposal->first_equals = program_first_equals(proposal->counted, error);
    if (!proposal->first_equals)
        return false;
    /* The model gives scratch to all tiles or to none, so where only some have it, try both. */
    uint32_t tiles = program_scratch_tiles(proposal->counted, proposal->options);
    bool ok =
        (tiles == 0 || try_model(service, proposal, true, map, error)) &&
        (tiles == proposal->whole->tile_count || try_model(service, proposal, false, map, error));
    free(proposal->first_equals);
    return ok;
}

bool remap_program(const struct job_service *service, const struct program *program,
                   const struct job_options *options, const bool *pinned, struct tile_map *map,
                   struct error *error)
{
    for (uint32_t tile = 0; tile < MAX_TILES; tile++)
        map->to[tile] = (uint16_t)tile;
    struct program counted;
    struct job_options all_phases = *options;
    if (!program_select(program, &all_phases, &counted, error))
        return false;
    struct proposal proposal = {
        .whole = program, .counted = &counted, .options = &all_phases, .pinned = pinned};
    bool ok = find_map(service, &proposal, map, error);
    program_clear(&counted);
    return ok;
}
