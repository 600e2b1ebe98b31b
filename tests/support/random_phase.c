/*
 * Each phase first draws a temperament: how many tiles, how crowded its memory is, and how fond it
 * is of multicasts, loopbacks, pairs and Repeat sources. Phases then differ from each other more
 * than they would if every transfer drew from one distribution.
 */
#include "tests/support/random_phase.h"

#include <check.h>

#include "common/base/random.h"
#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/machine/memory.h"
#include "common/snapshot/builder.h"

enum { MAX_CAST = 12, MAX_REPEATS = 4 };

enum layout {
    LAYOUT_APART,       /* reads and writes have their own elements, as in most real phases */
    LAYOUT_HALF_DUPLEX, /* they share elements, but no words */
    LAYOUT_TANGLED,     /* they share words, across the edge between narrow and wide elements */
    LAYOUT_ANYWHERE,
    LAYOUT_COUNT,
};

struct maker {
    uint64_t random;
    struct phase_builder builder;
    uint32_t cast[MAX_CAST], cast_size; /* the tiles that take part, partners side by side */
    uint32_t written[MAX_CAST];         /* bytes, for the layouts that write no word twice */
    enum layout layout;
    uint32_t iterations, usual_length;
    uint32_t multicast_percent, loopback_percent, paired_percent, stream_percent;

    struct transfer_spec spec; /* the latest, which the next may continue */
    uint32_t source_addresses[MAX_REPEATS];
    struct destination destinations[MAX_CAST];
};

static uint32_t below(struct maker *maker, uint32_t limit)
{
    return random_below(&maker->random, limit);
}

static bool chance(struct maker *maker, uint32_t percent)
{
    return below(maker, 100) < percent;
}

#define PICK(maker, ...) \
    ((const uint32_t[]){__VA_ARGS__}[below(maker, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))])

static void choose_cast(struct maker *maker)
{
    uint32_t tiles = PICK(maker, 2, 3, 4, 5, 6, 8, 13, 47, 96, 737, MAX_TILES - 1, MAX_TILES);
    uint32_t pairs = (tiles + 1) / 2, wanted = min_u32(pairs, 1 + below(maker, MAX_CAST / 2));
    maker->builder.tile_count = tiles;
    for (uint32_t pair = 0; pair < pairs; pair++) {
        if (below(maker, pairs - pair) >= wanted)
            continue;
        wanted--;
        for (uint32_t tile = 2 * pair; tile < min_u32(2 * pair + 2, tiles); tile++)
            maker->cast[maker->cast_size++] = tile;
    }
    if (maker->cast_size == 1) {
        maker->cast[2] = maker->cast[0];
        maker->cast[0] = 0;
        maker->cast[1] = 1;
        maker->cast_size = 3;
    }
}

/* In items. Controls collide around a loopback's route (R5) and a receiver's lag (R6, R9). */
static uint32_t awkward_length(struct maker *maker, uint32_t receiver)
{
    uint32_t lag = (uint32_t)tile_site(receiver).lag;
    switch (below(maker, 12)) {
    case 0:
    case 1:
        return 1 + below(maker, 3);
    case 2:
        return 26 + below(maker, 5);
    case 3:
    case 4:
        return lag - 2 + below(maker, 5);
    case 5:
        return lag / (2 + below(maker, 5));
    case 6:
        return PICK(maker, 9, 63, 64, 65, 66, 127, 128, 129);
    case 7:
        return chance(maker, 15) ? PICK(maker, 2074, 4096, 4097, MAX_ITEMS) : 1 + below(maker, 400);
    default:
        return 1 + below(maker, 24);
    }
}

static uint32_t choose_address(struct maker *maker, uint32_t start, uint32_t span)
{
    uint32_t size = maker->spec.words * WORD_BYTES;
    uint32_t address = min_u32(start + below(maker, span), MEMORY_END - size);
    return address & (maker->spec.paired || chance(maker, 70) ? ~7U : ~3U);
}

static uint32_t shared_address(struct maker *maker)
{
    if (maker->layout == LAYOUT_TANGLED)
        return choose_address(maker, PICK(maker, MEMORY_WIDE_START - 256, 0x90000), 512);
    return choose_address(maker, MEMORY_START,
                          chance(maker, 10) ? 4 : MEMORY_END - MEMORY_START + 0x8000);
}

static uint32_t source_address(struct maker *maker)
{
    if (maker->layout == LAYOUT_APART)
        return choose_address(maker, MEMORY_START, 0x20000);
    if (maker->layout == LAYOUT_HALF_DUPLEX)
        return choose_address(maker, PICK(maker, MEMORY_START, MEMORY_WIDE_START), 0x1000);
    return shared_address(maker);
}

static uint32_t destination_address(struct maker *maker, uint32_t member)
{
    if (maker->layout >= LAYOUT_TANGLED)
        return shared_address(maker);
    uint32_t *written = &maker->written[member];
    *written += PICK(maker, 0, 0, 0, 4, 64);
    if (maker->spec.paired)
        *written += *written % 8;
    uint32_t address = MEMORY_WIDE_START + 0x5400 + *written;
    *written += maker->spec.words * WORD_BYTES;
    return address;
}

/* A bit for each member of the cast. Whole pairs are common, so that widths can be chosen. */
static uint32_t choose_receivers(struct maker *maker, uint32_t sender)
{
    uint32_t everyone = (1U << maker->cast_size) - 1;
    uint32_t receivers = 1U << below(maker, maker->cast_size);
    bool multicast = chance(maker, maker->multicast_percent);
    if (multicast)
        receivers |= chance(maker, 25) ? everyone : below(maker, everyone + 1);
    if (maker->spec.paired || (multicast && chance(maker, 50)))
        receivers |= (receivers & 0x555) << 1 | (receivers & 0xaaa) >> 1;
    if (chance(maker, maker->loopback_percent))
        receivers |= maker->spec.paired ? 3U << (sender & ~1U) : 1U << sender;
    else if (!maker->spec.paired)
        receivers &= ~(1U << sender);
    return receivers & everyone;
}

static void draw_transfer(struct maker *maker)
{
    struct transfer_spec *spec = &maker->spec;
    uint32_t sender = below(maker, maker->cast_size);
    *spec = (struct transfer_spec){
        .source = maker->cast[sender],
        .paired = chance(maker, maker->paired_percent),
        .source_count = chance(maker, 50) ? 1 + below(maker, maker->iterations) : 1,
        .source_addresses = maker->source_addresses,
        .destinations = maker->destinations,
    };
    uint32_t receivers = choose_receivers(maker, sender);
    uint32_t first = receivers ? (uint32_t)__builtin_ctz(receivers) : 0;
    uint32_t items =
        maker->usual_length ? maker->usual_length : awkward_length(maker, maker->cast[first]);
    spec->words = min_u32(spec->paired || chance(maker, 15) ? 2 * items : items, MAX_ITEMS);
    for (size_t i = 0; i < spec->source_count; i++)
        maker->source_addresses[i] = source_address(maker);
    for (uint32_t member = 0; member < maker->cast_size; member++)
        if (receivers >> member & 1)
            maker->destinations[spec->destination_count++] =
                (struct destination){maker->cast[member], destination_address(maker, member)};
}

/* More of the latest transfer's stream, often contiguous at one end or both. */
static void continue_stream(struct maker *maker)
{
    struct transfer_spec *spec = &maker->spec;
    bool contiguous = chance(maker, 50);
    for (size_t i = 0; i < spec->source_count; i++)
        maker->source_addresses[i] = contiguous
                                         ? maker->source_addresses[i] + spec->words * WORD_BYTES
                                         : source_address(maker);
    for (uint32_t member = 0, i = 0; member < maker->cast_size; member++)
        if (i < spec->destination_count && maker->destinations[i].tile == maker->cast[member])
            maker->destinations[i++].address = destination_address(maker, member);
}

struct phase *random_phase(uint64_t seed)
{
    struct maker maker = {.random = random_mix(seed)};
    choose_cast(&maker);
    maker.layout = (enum layout)below(&maker, LAYOUT_COUNT);
    maker.iterations = PICK(&maker, 1, 1, 2, MAX_REPEATS);
    maker.usual_length = chance(&maker, 20) ? awkward_length(&maker, maker.cast[0]) : 0;
    maker.multicast_percent = PICK(&maker, 0, 0, 30, 100);
    maker.loopback_percent = PICK(&maker, 0, 0, 15, 60);
    maker.paired_percent = PICK(&maker, 0, 0, 0, 30, 100);
    maker.stream_percent = PICK(&maker, 0, 30, 80);

    /* A draw that is not a valid transfer, such as a loopback within an element, is dropped. */
    struct error error;
    uint32_t draws = 1 + below(&maker, PICK(&maker, 4, 16, 40, 120));
    for (uint32_t i = 0; i < draws; i++) {
        if (i && chance(&maker, maker.stream_percent))
            continue_stream(&maker);
        else
            draw_transfer(&maker);
        if (!phase_builder_add(&maker.builder, &maker.spec, &error))
            ck_assert_int_eq(error.kind, ERROR_INPUT);
    }
    struct phase *phase = phase_builder_finish(&maker.builder, &error);
    ck_assert_ptr_nonnull(phase);
    return phase;
}
