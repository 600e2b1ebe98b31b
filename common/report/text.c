#include "common/report/text.h"

#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#define ELLIPSIS "..."

struct short_text text_format(const char *format, ...)
{
    struct short_text text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.bytes, sizeof text.bytes, format, arguments);
    va_end(arguments);
    text.width = (int)strlen(text.bytes);
    return text;
}

struct short_text text_count(uint64_t number)
{
    if (number < 1000)
        return text_format("%" PRIu64, number);
    return text_format("%s,%03" PRIu64, text_count(number / 1000).bytes, number % 1000);
}

/* Negative for a control. One of Unicode's text direction would reorder the figures after it. */
static int printed_width(wchar_t character)
{
    bool embeds = character >= 0x202a && character <= 0x202e;
    bool isolates = character >= 0x2066 && character <= 0x2069;
    return embeds || isolates ? -1 : wcwidth(character);
}

/* Copies characters while they fit, and says whether that was all of them. */
static bool copy_printable(struct short_text *out, const char *text, int most)
{
    *out = (struct short_text){0};
    for (size_t used = 0, left = strlen(text); left > 0;) {
        wchar_t character;
        size_t size = mbrtowc(&character, text, left, &(mbstate_t){0});
        int width = size <= left ? printed_width(character) : -1;
        size_t taken = size <= left ? size : 1;
        const char *shown = text;
        if (width < 0) {
            shown = "?";
            size = 1;
            width = 1;
        }
        if (out->width + width > most || used + size + sizeof ELLIPSIS > sizeof out->bytes)
            return false;
        memcpy(out->bytes + used, shown, size);
        used += size;
        out->width += width;
        text += taken;
        left -= taken;
    }
    return true;
}

struct short_text text_clip(const char *text, int most)
{
    /* JSON is UTF-8 whatever the user's locale. A null locale leaves the thread's as it is. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    struct short_text out;
    if (!copy_printable(&out, text, most)) {
        copy_printable(&out, text, most - (int)strlen(ELLIPSIS));
        memcpy(strchr(out.bytes, '\0'), ELLIPSIS, sizeof ELLIPSIS);
        out.width += (int)strlen(ELLIPSIS);
    }
    uselocale(previous);
    if (utf8)
        freelocale(utf8);
    return out;
}
