#include "common/snapshot/generate.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/random.h"
#include "common/base/util.h"
#include "common/machine/memory.h"
#include "common/snapshot/generator.h"

enum { REPEAT_STRIDE_WORDS = 4096 };

const struct workload workloads[] = {
#define WORKLOAD(name, function, transfers, summary) {name, transfers, function},
#include "common/snapshot/workloads.def"
#undef WORKLOAD
    {0},
};

static const struct area usual_reads = {0xc0000, MEMORY_END},
                         usual_writes = {MEMORY_START, 0xc0000};

uint32_t generator_between(struct generator *generator, uint32_t low, uint32_t high)
{
    return low + random_below(&generator->random, high - low + 1);
}

void generator_use_areas(struct generator *generator, struct area reads, struct area writes)
{
    generator->reads = reads;
    generator->writes = writes;
    for (uint32_t tile = 0; tile < generator->tile_count; tile++)
        generator->next_write[tile] = writes.start;
}

void generator_receive(struct generator *generator, uint32_t tile, uint32_t words)
{
    uint32_t address = generator->next_write[tile];
    if (address + words * WORD_BYTES > generator->writes.end)
        address = generator->writes.start;
    generator->next_write[tile] = address + words * WORD_BYTES;
    generator->destinations[generator->destination_count++] = (struct destination){tile, address};
}

void generator_send(struct generator *generator, uint32_t tile, uint64_t offset, uint32_t words,
                    bool repeats)
{
    struct area area = generator->reads;
    uint32_t places = ((area.end - area.start) / WORD_BYTES - words) / 2 * 2 + 2;
    uint32_t count = repeats ? generator->iterations : 1;
    for (uint32_t i = 0; i < count; i++, offset += REPEAT_STRIDE_WORDS)
        generator->source_addresses[i] = min_u32(
            area.start + (uint32_t)(offset % places) * WORD_BYTES, area.end - words * WORD_BYTES);
    generator_add(generator, &(struct transfer_spec){
                                 .source = tile,
                                 .words = words,
                                 .source_count = count,
                                 .destination_count = generator->destination_count,
                                 .source_addresses = generator->source_addresses,
                                 .destinations = generator->destinations,
                             });
    generator->destination_count = 0;
}

void generator_add(struct generator *generator, const struct transfer_spec *spec)
{
    generator->ok = generator->ok && phase_builder_add(&generator->builder, spec, generator->error);
}

void generator_end_phase(struct generator *generator)
{
    if (!generator->ok)
        return;
    struct phase *phase = phase_builder_finish(&generator->builder, generator->error);
    generator->ok = phase && generator->sink(generator->context, generator->phase_id++, phase,
                                             generator->error);
}

const struct workload *workload_find(const char *name)
{
    for (const struct workload *workload = workloads; workload->name; workload++)
        if (strcmp(workload->name, name) == 0)
            return workload;
    return NULL;
}

bool workload_generate(const struct workload_options *options, phase_sink *sink, void *context,
                       struct error *error)
{
    const struct workload *workload = workload_find(options->name);
    uint32_t tiles = options->tile_count ? options->tile_count : MAX_TILES;
    if (!workload)
        return error_set(error, ERROR_INPUT, "unknown workload \"%s\"", options->name);
    if (tiles < 2 || tiles > MAX_TILES)
        return error_set(error, ERROR_INPUT, "a workload needs 2 to %d tiles", MAX_TILES);
    if (options->iterations > MAX_ITERATIONS)
        return error_set(error, ERROR_LIMIT, "more than %d iterations", MAX_ITERATIONS);

    struct generator *generator = calloc(1, sizeof *generator);
    if (!generator)
        return error_no_memory(error);
    generator->tile_count = generator->builder.tile_count = tiles;
    generator->transfers =
        options->transfers ? options->transfers : workload->usual_transfers * tiles / MAX_TILES;
    generator->iterations = max_u32(options->iterations, 1);
    generator->random = options->seed;
    generator->ok = true;
    generator->sink = sink;
    generator->context = context;
    generator->error = error;
    generator_use_areas(generator, usual_reads, usual_writes);
    workload->generate(generator);

    bool ok = generator->ok;
    phase_builder_clear(&generator->builder);
    free(generator);
    return ok;
}
