#include "common/report/explanation.h"
#include "common/report/explanation_words.h"

static void emit_ids(struct emitter *emitter, const struct costly_phase *costly)
{
    emit_open(emitter, "phases", '[');
    for (uint32_t i = 0; i < costly->count; i++)
        emit_number(emitter, NULL, costly->ids[i]);
    emit_close(emitter, ']');
}

static void emit_bottleneck(struct emitter *emitter, const struct costly_phase *costly)
{
    static const char *const kinds[] = {
        [BOTTLENECK_RECEIVER] = "receiver",
        [BOTTLENECK_SENDER] = "sender",
        [BOTTLENECK_ELEMENT] = "element",
        [BOTTLENECK_CHAIN] = "chain",
    };
    const struct bottleneck *load = &costly->bottleneck;
    emit_open(emitter, "binds", '{');
    emit_text(emitter, "kind", kinds[load->kind]);
    emit_number(emitter, "tile", load->tile);
    if (load->kind == BOTTLENECK_ELEMENT)
        emit_number(emitter, "elementAddress", load->element_address);
    if (load->kind == BOTTLENECK_CHAIN)
        emit_number(emitter, "lastTile", load->last_tile);
    emit_number(emitter, "busyCycles", load->cycles);
    emit_number(emitter, "words", load->words);
    emit_number(emitter, "messages", load->messages);
    emit_number(emitter, "tilesAsBusy", load->like_tiles);
    emit_text(emitter, "text", bottleneck_in_words(costly).bytes);
    emit_close(emitter, '}');
}

static void emit_advice(struct emitter *emitter, const struct explanation *explanation,
                        const struct advice *advice)
{
    static const char *const kinds[] = {
        [ADVICE_WIDTHS] = "widths", [ADVICE_EFFORT] = "effort",
        [ADVICE_MAP] = "map",       [ADVICE_SCRATCH] = "scratch",
        [ADVICE_MOVE] = "move",     [ADVICE_MAP_AND_SCRATCH] = "map+scratch",
    };
    emit_open(emitter, NULL, '{');
    emit_text(emitter, "kind", kinds[advice->kind]);
    emit_text(emitter, "title", advice_title(advice->kind));
    emit_number(emitter, "gainCycles", explanation->cycles - advice->cycles);
    emit_number(emitter, "totalCycles", advice->cycles);
    emit_text(emitter, "change", advice_in_words(explanation, advice).bytes);
    if (advice->kind == ADVICE_MOVE) {
        emit_ids(emitter, &explanation->costly[advice->phase]);
        emit_number(emitter, "address", advice->move.from.address);
        emit_number(emitter, "bytes", advice->move.from.bytes);
        emit_number(emitter, "toAddress", advice->move.to);
    }
    emit_close(emitter, '}');
}

void explanation_emit(struct emitter *emitter, const char *key,
                      const struct explanation *explanation, const struct job_outcome *outcome)
{
    emit_open(emitter, key, '{');
    emit_number(emitter, "totalCycles", explanation->cycles);
    emit_number(emitter, "lowerBoundCycles", explanation->lower_bound);
    emit_open(emitter, "costliest", '[');
    for (uint32_t i = 0; i < explanation->costly_count; i++) {
        const struct costly_phase *costly = &explanation->costly[i];
        emit_open(emitter, NULL, '{');
        emit_ids(emitter, costly);
        emit_text(emitter, "label", outcome->phases[costly->index].figures.label);
        emit_number(emitter, "horizonCycles", costly->cycles);
        emit_number(emitter, "lowerBoundCycles", costly->lower_bound);
        emit_bottleneck(emitter, costly);
        emit_close(emitter, '}');
    }
    emit_close(emitter, ']');
    if (explanation->advised) {
        emit_open(emitter, "advice", '[');
        for (uint32_t i = 0; i < explanation->advice_count; i++)
            emit_advice(emitter, explanation, &explanation->advice[i]);
        emit_close(emitter, ']');
    }
    emit_close(emitter, '}');
}
