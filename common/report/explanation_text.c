#include <string.h>

#include "common/report/explanation.h"
#include "common/report/explanation_words.h"

enum { COLUMNS = 80, INDENT = 4, LABEL_COLUMNS = 24 };

static double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static void print_wrapped(FILE *out, int indent, const char *text)
{
    while (*text) {
        size_t room = (size_t)(COLUMNS - indent), length = strnlen(text, room + 1);
        const char *space = length > room ? memrchr(text, ' ', length) : NULL;
        if (space)
            length = (size_t)(space - text);
        fprintf(out, "%*s%.*s\n", indent, "", (int)length, text);
        text += space ? length + 1 : length;
    }
}

static void print_phase(FILE *out, const struct explanation *explanation,
                        const struct costly_phase *costly, const char *label)
{
    fprintf(out, "  %s", phases_in_words(costly).bytes);
    if (*label)
        fprintf(out, " (%s)", text_clip(label, LABEL_COLUMNS).bytes);
    fprintf(out, ": %s cycles%s, %.0f%% of all\n", text_count(costly->cycles).bytes,
            costly->count > 1 ? " each" : "",
            percent_of((uint64_t)costly->count * costly->cycles, explanation->cycles));
    print_wrapped(out, INDENT, bottleneck_in_words(costly).bytes);
}

static void print_advice(FILE *out, const struct explanation *explanation)
{
    if (!explanation->advice_count) {
        print_wrapped(out, 0,
                      "Nothing would help: not pairing, more search, a tile map, scratch or moving "
                      "a buffer. Send fewer words through the ports above.");
        return;
    }
    fputs("What would help, each by itself, in cycles saved\n", out);
    int width = text_count(explanation->cycles - explanation->advice[0].cycles).width;
    bool scratch = false;
    for (uint32_t i = 0; i < explanation->advice_count; i++) {
        const struct advice *advice = &explanation->advice[i];
        uint64_t gain = explanation->cycles - advice->cycles;
        fprintf(out, "  %*s %4.1f%%  %-12s  %s\n", width, text_count(gain).bytes,
                percent_of(gain, explanation->cycles), advice_title(advice->kind),
                advice_in_words(explanation, advice).bytes);
        scratch |= advice->scratch.bytes > 0;
    }
    if (scratch)
        fputs("\nNo transfer touches that scratch range. Use it only if no data lives there.\n",
              out);
}

void explanation_print(FILE *out, const struct explanation *explanation,
                       const struct job_outcome *outcome)
{
    fprintf(out, "%s cycles in %s phase%s; with these flags, no order beats %s.\n",
            text_count(explanation->cycles).bytes, text_count(explanation->phase_count).bytes,
            explanation->phase_count == 1 ? "" : "s", text_count(explanation->lower_bound).bytes);
    if (!explanation->costly_count)
        return;
    fputs("\nWhat binds the costliest phases\n", out);
    for (uint32_t i = 0; i < explanation->costly_count; i++) {
        const struct costly_phase *costly = &explanation->costly[i];
        print_phase(out, explanation, costly, outcome->phases[costly->index].figures.label);
    }
    fputc('\n', out);
    print_advice(out, explanation);
}
