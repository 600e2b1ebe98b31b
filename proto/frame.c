#include "proto/frame.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 4096 };

void frame_header(uint8_t header[FRAME_HEADER_SIZE], enum frame_kind kind, size_t size)
{
    uint32_t stored = htole32((uint32_t)size);
    header[0] = 'X';
    header[1] = 'S';
    header[2] = PROTOCOL_VERSION;
    header[3] = (uint8_t)kind;
    memcpy(header + 4, &stored, sizeof stored);
}

static size_t payload_size(const uint8_t *header)
{
    uint32_t stored;
    memcpy(&stored, header + 4, sizeof stored);
    return le32toh(stored);
}

/* Room for the frame in hand and the next header, so that bulk is read in place and not moved. */
static size_t capacity_wanted(const struct frame_decoder *decoder)
{
    size_t wanted = decoder->end + FRAME_HEADER_SIZE;
    if (decoder->end >= FRAME_HEADER_SIZE) {
        size_t payload = payload_size(decoder->buffer);
        if (payload <= decoder->limit && FRAME_HEADER_SIZE + payload > decoder->end)
            wanted = FRAME_HEADER_SIZE + payload + FRAME_HEADER_SIZE;
    }
    return wanted > FIRST_CAPACITY ? wanted : FIRST_CAPACITY;
}

void *frame_decoder_space(struct frame_decoder *decoder, size_t *size)
{
    if (decoder->start) {
        decoder->end -= decoder->start;
        memmove(decoder->buffer, decoder->buffer + decoder->start, decoder->end);
        decoder->start = 0;
    }
    size_t wanted = capacity_wanted(decoder);
    if (wanted > decoder->capacity) {
        uint8_t *grown = realloc(decoder->buffer, wanted);
        if (!grown)
            return NULL;
        decoder->buffer = grown;
        decoder->capacity = wanted;
    }
    *size = decoder->capacity - decoder->end;
    return decoder->buffer + decoder->end;
}

void frame_decoder_fill(struct frame_decoder *decoder, size_t size)
{
    decoder->end += size;
}

static bool check_header(const uint8_t *header, size_t limit, struct error *error)
{
    if (header[3] != FRAME_MESSAGE && header[3] != FRAME_DATA)
        return error_set(error, ERROR_INPUT, "a frame of unknown kind %u", header[3]);
    if (payload_size(header) > limit)
        return error_set(error, ERROR_LIMIT, "a frame of %zu bytes is over max-frame-size (%zu)",
                         payload_size(header), limit);
    return true;
}

enum frame_status frame_decoder_next(struct frame_decoder *decoder, struct frame *frame,
                                     struct error *error)
{
    size_t available = decoder->end - decoder->start;
    if (available < FRAME_HEADER_SIZE)
        return FRAME_INCOMPLETE;
    const uint8_t *header = decoder->buffer + decoder->start;
    if (header[0] != 'X' || header[1] != 'S') {
        error_set(error, ERROR_INPUT, "the peer does not speak the xsched protocol");
        return FRAME_INVALID;
    }
    decoder->peer_version = header[2];
    if (decoder->peer_version != PROTOCOL_VERSION)
        return FRAME_OTHER_VERSION;
    if (!check_header(header, decoder->limit, error))
        return FRAME_INVALID;
    size_t size = payload_size(header);
    if (available - FRAME_HEADER_SIZE < size)
        return FRAME_INCOMPLETE;
    *frame = (struct frame){header[3], header + FRAME_HEADER_SIZE, size};
    decoder->start += FRAME_HEADER_SIZE + size;
    return FRAME_READY;
}

void frame_decoder_free(struct frame_decoder *decoder)
{
    free(decoder->buffer);
    *decoder = (struct frame_decoder){.limit = decoder->limit};
}
