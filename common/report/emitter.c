#include "common/report/emitter.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

static void emit_key(struct emitter *emitter, const char *key)
{
    FILE *out = emitter->out;
    if (emitter->separate)
        fputs_unlocked(emitter->json ? ", " : " ", out);
    emitter->separate = true;
    if (!key)
        return;
    if (emitter->json)
        putc_unlocked('"', out);
    fputs_unlocked(key, out);
    fputs_unlocked(emitter->json ? "\": " : "=", out);
}

void emit_number(struct emitter *emitter, const char *key, uint64_t value)
{
    emit_key(emitter, key);
    fprintf(emitter->out, "%" PRIu64, value);
}

void emit_real(struct emitter *emitter, const char *key, double finite_value, int decimals)
{
    emit_key(emitter, key);
    fprintf(emitter->out, "%.*f", decimals, finite_value);
}

void emit_milliseconds(struct emitter *emitter, const char *key, uint64_t ns)
{
    uint64_t microseconds = (ns + 500) / 1000;
    emit_key(emitter, key);
    fprintf(emitter->out, "%" PRIu64 ".%03" PRIu64, microseconds / 1000, microseconds % 1000);
}

void emit_boolean(struct emitter *emitter, const char *key, bool value)
{
    emit_key(emitter, key);
    fputs_unlocked(value ? "true" : "false", emitter->out);
}

void emit_text(struct emitter *emitter, const char *key, const char *value)
{
    emit_key(emitter, key);
    if (emitter->json) {
        json_t *string = json_string(value);
        emitter->failed |= !string || json_dumpf(string, emitter->out, JSON_ENCODE_ANY) != 0;
        json_decref(string);
        return;
    }
    for (const unsigned char *c = (const unsigned char *)value; *c; c++)
        putc_unlocked(*c < ' ' || *c == 0x7f ? '?' : *c, emitter->out);
}

void emit_line_title(struct emitter *emitter, const char *title)
{
    if (emitter->json)
        return;
    fputs_unlocked(title, emitter->out);
    emitter->separate = true;
}

void emit_line_end(struct emitter *emitter)
{
    if (emitter->json)
        return;
    putc_unlocked('\n', emitter->out);
    emitter->separate = false;
}

void emit_open(struct emitter *emitter, const char *key, char bracket)
{
    if (!emitter->json)
        return;
    emit_key(emitter, key);
    putc_unlocked(bracket, emitter->out);
    emitter->separate = false;
}

void emit_close(struct emitter *emitter, char bracket)
{
    if (!emitter->json)
        return;
    putc_unlocked(bracket, emitter->out);
    emitter->separate = true;
}

bool emit_finish(struct emitter *emitter, struct error *error)
{
    putc_unlocked('\n', emitter->out);
    if (fflush(emitter->out) != 0 || ferror(emitter->out))
        return error_set(error, ERROR_SYSTEM, "%s: %s",
                         emitter->out == stderr ? "standard error" : "standard output",
                         strerror(errno));
    return !emitter->failed || error_no_memory(error);
}
