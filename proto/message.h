/* Control messages: JSON objects with a "type". A reader ignores keys that it does not know. */
#ifndef XSCHED_PROTO_MESSAGE_H
#define XSCHED_PROTO_MESSAGE_H

#include <jansson.h>

#include "common/base/hash.h"
#include "proto/frame.h"

/* The caller owns the message. */
json_t *message_parse(const struct frame *frame, struct error *error);

/* The message as a whole frame, to be freed. Takes the message, which may be NULL. */
uint8_t *message_frame(json_t *message, size_t *size);

json_t *message_create(const char *type);
const char *message_type(const json_t *message);
bool message_is(const json_t *message, const char *type);

/* As json_unpack, with the failure as an error. */
bool message_unpack(json_t *message, struct error *error, const char *format, ...);

/* A string of any bytes: unless they are UTF-8, those outside ASCII become '?'. */
json_t *message_text(const char *text);

json_t *message_from_error(const struct error *error);
bool message_to_error(const json_t *message, struct error *error); /* returns false */

/* Hashes travel as 32 hex digits, high half first, and fingerprints as 16. */
json_t *message_from_hash(struct hash hash);
bool message_to_hash(const json_t *value, struct hash *hash);
json_t *message_from_fingerprint(uint64_t fingerprint);
bool message_to_fingerprint(const json_t *value, uint64_t *fingerprint);

#endif
