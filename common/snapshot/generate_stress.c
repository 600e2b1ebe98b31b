/* Workloads like no real model's: for finding faults, and costs that grow faster than the job. */
#include "common/base/util.h"
#include "common/machine/memory.h"
#include "common/snapshot/generator.h"

enum { RANDOM_PHASES = 4, TINY_PHASE_TRANSFERS = 8, SHORT_WORDS = 16 };

static bool one_in(struct generator *generator, uint32_t chances)
{
    return generator_between(generator, 1, chances) == 1;
}

static uint32_t any_tile(struct generator *generator)
{
    return generator_between(generator, 0, generator->tile_count - 1);
}

static uint32_t another_tile(struct generator *generator, uint32_t tile)
{
    return (tile + generator_between(generator, 1, generator->tile_count - 1)) %
           generator->tile_count;
}

/* Mostly lengths at which controls collide (R5, R6, R9) or an instruction is full. */
static uint32_t awkward_items(struct generator *generator)
{
    static const uint32_t ranges[][2] = {{1, 4},   {1, 16},    {26, 30}, {51, 98},
                                         {63, 66}, {126, 130}, {1, 400}};
    if (one_in(generator, 100))
        return generator_between(generator, 1, 2 * MAX_ITEMS);
    const uint32_t *range = ranges[generator_between(generator, 0, COUNT_OF(ranges) - 1)];
    return generator_between(generator, range[0], range[1]);
}

/* Half lie close to a few edges of elements, where they overlap and straddle. */
static uint32_t any_address(struct generator *generator, const struct transfer_spec *spec)
{
    uint32_t last = MEMORY_END - spec->words * WORD_BYTES;
    uint32_t address = generator_between(generator, MEMORY_START, last);
    if (one_in(generator, 2)) {
        address = memory_element_start(NARROW_ELEMENTS + generator_between(generator, 0, 2)) - 1024;
        address += generator_between(generator, 0, 2048);
    }
    return address & (spec->paired ? ~7U : ~3U);
}

static void add_destination(struct generator *generator, struct transfer_spec *spec, uint32_t tile)
{
    for (size_t i = 0; i < spec->destination_count; i++)
        if (generator->destinations[i].tile == tile)
            return;
    generator->destinations[spec->destination_count++] =
        (struct destination){tile, any_address(generator, spec)};
}

/* It may be invalid. */
static struct transfer_spec draw_transfer(struct generator *generator)
{
    struct transfer_spec spec = {.source = any_tile(generator),
                                 .source_count = 1,
                                 .source_addresses = generator->source_addresses,
                                 .destinations = generator->destinations};
    spec.paired = one_in(generator, 5);
    spec.words = min_u32(awkward_items(generator) << spec.paired, MAX_ITEMS);
    if (one_in(generator, 3))
        spec.source_count = generator_between(generator, 1, generator->iterations);
    for (size_t i = 0; i < spec.source_count; i++)
        generator->source_addresses[i] = any_address(generator, &spec);

    uint32_t fan_out = one_in(generator, 2) ? 1 : generator_between(generator, 2, 6);
    for (uint32_t i = 0; i < fan_out; i++) {
        uint32_t tile = one_in(generator, 12) ? spec.source : any_tile(generator);
        add_destination(generator, &spec, tile);
        if (spec.paired)
            add_destination(generator, &spec, tile_partner(tile));
    }
    return spec;
}

void generate_random(struct generator *generator)
{
    for (uint32_t phase = 0; phase < RANDOM_PHASES; phase++) {
        uint32_t left =
            generator->transfers / RANDOM_PHASES + (phase < generator->transfers % RANDOM_PHASES);
        while (left > 0 && generator->ok) {
            struct transfer_spec spec = draw_transfer(generator);
            struct error refusal;
            if (!transfer_check(&spec, generator->tile_count, &refusal))
                continue;
            generator_add(generator, &spec);
            left--;
        }
        generator_end_phase(generator);
    }
}

static void short_unicast(struct generator *generator, uint32_t source, uint32_t tile,
                          uint64_t index)
{
    uint32_t words = generator_between(generator, SHORT_WORDS / 2, SHORT_WORDS);
    generator_receive(generator, tile, words);
    generator_send(generator, source, index * SHORT_WORDS, words, true);
}

void generate_hot_sender(struct generator *generator)
{
    uint32_t hot = any_tile(generator);
    for (uint32_t i = 0; i < generator->transfers && generator->ok; i++)
        short_unicast(generator, hot, another_tile(generator, hot), i);
    generator_end_phase(generator);
}

/* Past about 10,000 transfers the tile's memory is full, and later ones overwrite earlier ones. */
void generate_hot_receiver(struct generator *generator)
{
    uint32_t hot = any_tile(generator);
    for (uint32_t i = 0; i < generator->transfers && generator->ok; i++)
        short_unicast(generator, another_tile(generator, hot), hot, i);
    generator_end_phase(generator);
}

/* Short hops keep millions of links within the longest horizon. */
void generate_chain(struct generator *generator)
{
    uint32_t tiles = generator->tile_count, source = any_tile(generator), offset = 0;
    generator_use_areas(generator, generator->writes, generator->writes);
    for (uint32_t i = 0; i < generator->transfers && generator->ok; i++) {
        uint32_t tile = (source + generator_between(generator, 1, min_u32(tiles - 1, 3))) % tiles;
        generator_receive(generator, tile, SHORT_WORDS);
        uint32_t written = generator->destinations[0].address;
        generator_send(generator, source, offset, SHORT_WORDS, i == 0);
        source = tile;
        offset = (written - generator->reads.start) / WORD_BYTES;
    }
    generator_end_phase(generator);
}

void generate_tiny_phases(struct generator *generator)
{
    for (uint32_t i = 0; i < generator->transfers && generator->ok; i++) {
        uint32_t source = any_tile(generator);
        short_unicast(generator, source, another_tile(generator, source), i);
        if ((i + 1) % TINY_PHASE_TRANSFERS == 0 || i + 1 == generator->transfers)
            generator_end_phase(generator);
    }
}
