#include "common/report/explanation_words.h"

#include "common/machine/geometry.h"

enum {
    BINDING_PERCENT = 80, /* what is busy for less of a phase does not explain it alone */
    LATENCY_CYCLES = MAX_ROUTE + MAX_LAG + SETTLE_CYCLES,
};

struct short_text phases_in_words(const struct costly_phase *costly)
{
    if (costly->count == 1)
        return text_format("phase %u", costly->ids[0]);
    if (costly->count == 2)
        return text_format("phases %u and %u", costly->ids[0], costly->ids[1]);
    return text_format("phase %u and its %u equals", costly->ids[0], costly->count - 1);
}

static struct short_text load_in_words(const struct bottleneck *load)
{
    struct short_text words = text_count(load->words), messages = text_count(load->messages);
    const char *plural = load->messages == 1 ? "" : "s";
    switch (load->kind) {
    case BOTTLENECK_RECEIVER:
        return text_format("Tile %u receives %s words in %s message%s", load->tile, words.bytes,
                           messages.bytes, plural);
    case BOTTLENECK_SENDER:
        return text_format("Tile %u's lane sends %s words in %s message%s", load->tile, words.bytes,
                           messages.bytes, plural);
    case BOTTLENECK_ELEMENT:
        return text_format("Tile %u both reads and writes the memory element at %#x, and cannot do "
                           "the two at once: %s words",
                           load->tile, load->element_address, words.bytes);
    default:
        return text_format("A chain of %s transfers, from tile %u to tile %u, each of which must "
                           "wait for the one before: %s words",
                           messages.bytes, load->tile, load->last_tile, words.bytes);
    }
}

static struct short_text others_in_words(const struct bottleneck *load)
{
    if (load->like_tiles == 0)
        return (struct short_text){0};
    if (load->like_tiles == 1)
        return text_format(" One other tile is as busy.");
    return text_format(" %s other tiles are as busy.", text_count(load->like_tiles).bytes);
}

struct short_text bottleneck_in_words(const struct costly_phase *costly)
{
    const struct bottleneck *load = &costly->bottleneck;
    uint32_t busy = min_u32(load->cycles, costly->cycles);
    uint32_t percent = (uint32_t)(UINT64_C(100) * busy / costly->cycles);
    const char *rest = "";
    if (percent < BINDING_PERCENT && costly->cycles - busy <= LATENCY_CYCLES)
        rest = " The rest is time in flight.";
    else if (percent < BINDING_PERCENT)
        rest = " For the rest, ports wait for each other.";
    return text_format("%s, which takes %u%% of the phase.%s%s", load_in_words(load).bytes, percent,
                       others_in_words(load).bytes, rest);
}

const char *advice_title(enum advice_kind kind)
{
    static const char *const titles[] = {
        [ADVICE_WIDTHS] = "pairing", [ADVICE_EFFORT] = "more search",
        [ADVICE_MAP] = "a tile map", [ADVICE_SCRATCH] = "scratch",
        [ADVICE_MOVE] = "a buffer",  [ADVICE_MAP_AND_SCRATCH] = "map, scratch",
    };
    return titles[kind];
}

struct short_text advice_in_words(const struct explanation *explanation,
                                  const struct advice *advice)
{
    const char *widths = explanation->select_widths ? "" : " --select-widths";
    struct short_text scratch =
        text_format(" --scratch %#x:%u", advice->scratch.address, advice->scratch.bytes);
    switch (advice->kind) {
    case ADVICE_WIDTHS:
        return text_format("submit --select-widths");
    case ADVICE_EFFORT:
        return text_format("submit --effort max");
    case ADVICE_MAP:
        return text_format("remap%s", widths);
    case ADVICE_SCRATCH:
        return text_format("submit%s%s", widths, scratch.bytes);
    case ADVICE_MAP_AND_SCRATCH:
        return text_format("remap%s%s", widths, scratch.bytes);
    default:
        return text_format("in %s, send %#x:%u from %#x",
                           phases_in_words(&explanation->costly[advice->phase]).bytes,
                           advice->move.from.address, advice->move.from.bytes, advice->move.to);
    }
}
