#include "proto/message.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"

static const char *const error_kinds[] = {
    [ERROR_INPUT] = "input",   [ERROR_LIMIT] = "limit",         [ERROR_MEMORY] = "memory",
    [ERROR_SYSTEM] = "system", [ERROR_CANCELLED] = "cancelled", [ERROR_INTERNAL] = "internal",
};

json_t *message_parse(const struct frame *frame, struct error *error)
{
    json_error_t cause;
    json_t *message =
        json_loadb((const char *)frame->payload, frame->size, JSON_REJECT_DUPLICATES, &cause);
    if (message && message_type(message))
        return message;
    error_set(error, ERROR_INPUT, "a malformed message: %s", message ? "no \"type\"" : cause.text);
    json_decref(message);
    return NULL;
}

uint8_t *message_frame(json_t *message, size_t *size)
{
    char *text = json_dumps(message, JSON_COMPACT);
    json_decref(message);
    if (!text)
        return NULL;
    size_t length = strlen(text);
    uint8_t *frame = malloc(FRAME_HEADER_SIZE + length + 1);
    if (frame) {
        frame_header(frame, FRAME_MESSAGE, length);
        memcpy(frame + FRAME_HEADER_SIZE, text, length + 1);
        *size = FRAME_HEADER_SIZE + length;
    }
    free(text);
    return frame;
}

json_t *message_create(const char *type)
{
    return json_pack("{ss}", "type", type);
}

const char *message_type(const json_t *message)
{
    return json_string_value(json_object_get(message, "type"));
}

bool message_is(const json_t *message, const char *type)
{
    const char *actual = message_type(message);
    return actual && strcmp(actual, type) == 0;
}

bool message_unpack(json_t *message, struct error *error, const char *format, ...)
{
    json_error_t cause;
    va_list arguments;
    va_start(arguments, format);
    int status = json_vunpack_ex(message, &cause, 0, format, arguments);
    va_end(arguments);
    return status == 0 || error_set(error, ERROR_INPUT, "a malformed message: %s", cause.text);
}

json_t *message_text(const char *text)
{
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);
    if (!ascii)
        return string;
    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

json_t *message_from_error(const struct error *error)
{
    bool named = error->kind < COUNT_OF(error_kinds) && error_kinds[error->kind];
    return json_pack("{ss ss so}", "type", "error", "kind",
                     error_kinds[named ? error->kind : ERROR_SYSTEM], "message",
                     message_text(error->message));
}

bool message_to_error(const json_t *message, struct error *error)
{
    const char *name = json_string_value(json_object_get(message, "kind"));
    const char *text = json_string_value(json_object_get(message, "message"));
    enum error_kind kind = ERROR_SYSTEM;
    for (size_t i = 0; name && i < COUNT_OF(error_kinds); i++)
        if (error_kinds[i] && strcmp(name, error_kinds[i]) == 0)
            kind = (enum error_kind)i;
    return error_set(error, kind, "%s", text ? text : "the daemon gave no reason");
}

static const char *hex_digits(const json_t *value, size_t count)
{
    const char *text = json_string_value(value);
    return text && strlen(text) == count && strspn(text, "0123456789abcdef") == count ? text : NULL;
}

static uint64_t read_half(const char *digits)
{
    char half[17] = "";
    memcpy(half, digits, 16);
    return strtoull(half, NULL, 16);
}

json_t *message_from_hash(struct hash hash)
{
    return json_sprintf("%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
}

bool message_to_hash(const json_t *value, struct hash *hash)
{
    const char *digits = hex_digits(value, 32);
    if (digits)
        *hash = (struct hash){.high = read_half(digits), .low = read_half(digits + 16)};
    return digits != NULL;
}

json_t *message_from_fingerprint(uint64_t fingerprint)
{
    return json_sprintf("%016" PRIx64, fingerprint);
}

bool message_to_fingerprint(const json_t *value, uint64_t *fingerprint)
{
    const char *digits = hex_digits(value, 16);
    if (digits)
        *fingerprint = read_half(digits);
    return digits != NULL;
}
