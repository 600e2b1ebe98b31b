/* Writing frames to a client. libuv queues without limit, so the bytes are counted here. */
#include <stdlib.h>

#include "daemon/server/peer.h"

enum { CONGESTED_BYTES = 256 << 10 };

struct pending_write {
    uv_write_t write;
    struct peer *peer;
    struct cache_bytes bytes;
    uint8_t headers[][FRAME_HEADER_SIZE];
};

bool peer_congested(const struct peer *peer)
{
    return peer->unreleased >= CONGESTED_BYTES;
}

static void on_written(uv_write_t *write, int status)
{
    struct pending_write *output = write->data;
    struct peer *peer = output->peer;
    peer->unreleased -= output->bytes.size;
    free(output->bytes.data);
    free(output);
    if (status < 0)
        peer_close(peer);
    else
        peer_pump(peer);
}

/* Takes the output and the bytes. Any of them may be a failed allocation. */
static void start_write(struct peer *peer, struct pending_write *output, struct cache_bytes bytes,
                        const uv_buf_t *buffers, size_t count)
{
    if (output && bytes.data && buffers && peer->stage < PEER_CLOSING) {
        *output = (struct pending_write){.write.data = output, .peer = peer, .bytes = bytes};
        if (uv_write(&output->write, (uv_stream_t *)&peer->pipe, buffers, (unsigned)count,
                     on_written) == 0) {
            peer->unreleased += bytes.size;
            for (size_t i = 0; i < count; i++)
                peer->queued += buffers[i].len;
            return;
        }
    }
    free(bytes.data);
    free(output);
    peer_close(peer);
}

void peer_send(struct peer *peer, json_t *message)
{
    struct cache_bytes frame = {0};
    frame.data = message_frame(message, &frame.size);
    start_write(peer, malloc(sizeof(struct pending_write)), frame,
                &(uv_buf_t){frame.data, frame.size}, 1);
}

void peer_send_data(struct peer *peer, struct cache_bytes bytes)
{
    size_t count = (bytes.size + FRAME_DATA_SIZE - 1) / FRAME_DATA_SIZE;
    struct pending_write *output = malloc(sizeof *output + count * FRAME_HEADER_SIZE);
    uv_buf_t *buffers = calloc(2 * count, sizeof *buffers);
    for (size_t i = 0; output && buffers && bytes.data && i < count; i++) {
        size_t at = i * FRAME_DATA_SIZE, size = i + 1 < count ? FRAME_DATA_SIZE : bytes.size - at;
        frame_header(output->headers[i], FRAME_DATA, size);
        buffers[2 * i] = (uv_buf_t){(char *)output->headers[i], FRAME_HEADER_SIZE};
        buffers[2 * i + 1] = (uv_buf_t){(char *)bytes.data + at, size};
    }
    start_write(peer, output, bytes, buffers, 2 * count);
    free(buffers);
}

void peer_finish(struct peer *peer, json_t *message)
{
    peer_send(peer, message);
    peer->finished = true;
}
