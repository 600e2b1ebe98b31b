#include "tests/support/sketch.h"

#include <check.h>

#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/machine/memory.h"

struct sketch *sketch_create(uint32_t tile_count)
{
    struct sketch *sketch = calloc(1, sizeof *sketch);
    ck_assert_ptr_nonnull(sketch);
    sketch->builder.tile_count = tile_count;
    return sketch;
}

void sketch_transfer(struct sketch *sketch, struct copy copy)
{
    struct destination destinations[SKETCH_TILES];
    struct transfer_spec spec = {
        .source = copy.source,
        .words = copy.words,
        .paired = copy.paired,
        .source_count = copy.second_from ? 2 : 1,
        .source_addresses = (uint32_t[]){copy.from, copy.second_from},
        .destinations = destinations,
    };
    for (uint32_t tile = 0; tile < SKETCH_TILES; tile++)
        if (copy.receivers >> tile & 1)
            destinations[spec.destination_count++] = (struct destination){tile, copy.to};
    struct error error;
    ck_assert_msg(phase_builder_add(&sketch->builder, &spec, &error), "%s", error.message);
}

struct phase *sketch_phase(struct sketch *sketch)
{
    struct error error;
    struct phase *phase = phase_builder_finish(&sketch->builder, &error);
    ck_assert_ptr_nonnull(phase);
    return phase;
}

static void last_until(struct sketch *sketch, uint32_t tile, uint32_t cycle)
{
    sketch->rows[tile].cycles = max_u32(sketch->rows[tile].cycles, cycle);
}

void sketch_mux(struct sketch *sketch, uint32_t tile, uint32_t cycle, uint32_t mux)
{
    sketch->rows[tile].muxes[cycle] = mux + 1;
    last_until(sketch, tile, cycle);
}

void sketch_pic(struct sketch *sketch, uint32_t tile, uint32_t cycle, uint32_t pic)
{
    sketch->rows[tile].pics[cycle] = pic + 1;
    last_until(sketch, tile, cycle);
}

static int32_t route(uint32_t source, uint32_t tile)
{
    return site_route(tile_site(source), tile_site(tile));
}

uint32_t sketch_select_cycle(struct copy copy, uint32_t start, uint32_t tile)
{
    uint32_t other = copy.paired ? tile_partner(tile) : tile;
    return start + (uint32_t)min_i32(route(copy.source, tile), route(copy.source, other));
}

uint32_t sketch_write_cycle(struct copy copy, uint32_t start, uint32_t tile)
{
    return sketch_select_cycle(copy, start, tile) + (uint32_t)(tile_site(tile).lag + copy.paired);
}

/* A selection replaces a neutral, and a format cancels a format 0, so sketch them in order. */
static void add_receiver(struct sketch *sketch, uint32_t start, struct copy copy, uint32_t tile)
{
    uint32_t items = copy.words >> copy.paired, mux = tile_physical(copy.source);
    uint32_t select = sketch_select_cycle(copy, start, tile);
    uint32_t write = sketch_write_cycle(copy, start, tile);
    if (copy.paired) {
        mux = MUX_PAIRED + (mux ^ (tile_physical(tile) & 2));
        if (sketch->rows[tile].pics[write - 2] == PIC_FORMAT + 1)
            sketch->rows[tile].pics[write - 2] = 0;
        else
            sketch_pic(sketch, tile, write - 2,
                       PIC_FORMAT + site_direction(tile_site(copy.source), tile_site(tile)));
        sketch_pic(sketch, tile, write - 2 + items, PIC_FORMAT);
    }
    if (select == start + (uint32_t)route(copy.source, tile)) {
        sketch_mux(sketch, tile, select, mux);
        sketch_mux(sketch, tile, select + items, MUX_NEUTRAL + (mux & MUX_PAIRED));
    }
    sketch_pic(sketch, tile, write, copy.to / WORD_BYTES);
    last_until(sketch, tile, write + items + SETTLE_CYCLES);
}

static uint32_t copy_sctl(struct copy copy)
{
    uint32_t first = (uint32_t)__builtin_ctz(copy.receivers);
    bool single = copy.receivers == (copy.paired ? 3U : 1U) << first;
    uint32_t direction = single && !(copy.receivers >> copy.source & 1)
                             ? site_direction(tile_site(copy.source), tile_site(first))
                             : SCTL_BOTH;
    return direction + (copy.paired ? SCTL_PAIRED : 0);
}

void sketch_message(struct sketch *sketch, uint32_t start, struct copy copy)
{
    uint32_t items = copy.words >> copy.paired;
    sketch->rows[copy.source].sends[start] =
        (struct sketch_send){items, copy_sctl(copy), copy.from, copy.second_from};
    last_until(sketch, copy.source, max_u32(start + items, MIN_SENDER_CYCLES));
    if (copy.paired)
        last_until(sketch, tile_partner(copy.source), start + items);
    for (uint32_t tile = 0; tile < SKETCH_TILES; tile++)
        if (copy.receivers >> tile & 1)
            add_receiver(sketch, start, copy, tile);
}

void sketch_both(struct sketch *sketch, uint32_t start, struct copy copy)
{
    sketch_transfer(sketch, copy);
    sketch_message(sketch, start, copy);
}
