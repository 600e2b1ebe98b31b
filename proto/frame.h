/*
 * Frames, the units on the socket (docs/protocol.md):
 *
 *     'X' 'S' | version | kind | payload size, 32 bits, little-endian | payload
 *
 * The header is the same in every version, so that two programs that cannot talk can say why.
 */
#ifndef XSCHED_PROTO_FRAME_H
#define XSCHED_PROTO_FRAME_H

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum {
    PROTOCOL_VERSION = 1,
    FRAME_HEADER_SIZE = 8,
    FRAME_DATA_SIZE = 256 << 10, /* the most that we put in a data frame; every peer takes it */
};

enum frame_kind {
    FRAME_MESSAGE = 'J', /* a JSON object with a "type" */
    FRAME_DATA = 'D',    /* the next bytes of whatever the last message announced */
};

struct frame {
    enum frame_kind kind;
    const uint8_t *payload;
    size_t size;
};

void frame_header(uint8_t header[FRAME_HEADER_SIZE], enum frame_kind kind, size_t size);

/* Cuts a byte stream into frames, in place. Zero it and set `limit` before use. */
struct frame_decoder {
    size_t limit;         /* on a payload's size */
    uint8_t peer_version; /* of the last header seen */
    uint8_t *buffer;
    size_t capacity, start, end;
};

enum frame_status {
    FRAME_READY,
    FRAME_INCOMPLETE,
    FRAME_OTHER_VERSION, /* see peer_version */
    FRAME_INVALID,       /* see the error; the stream cannot be read further */
};

/* Where the next bytes go, at least one; NULL when out of memory. Earlier frames become invalid. */
void *frame_decoder_space(struct frame_decoder *decoder, size_t *size);
void frame_decoder_fill(struct frame_decoder *decoder, size_t size);

enum frame_status frame_decoder_next(struct frame_decoder *decoder, struct frame *frame,
                                     struct error *error);
void frame_decoder_free(struct frame_decoder *decoder);

#endif
