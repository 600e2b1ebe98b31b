/* The frame decoder, fed in pieces, and the parsers of the messages that it yields. */
#include "proto/job_messages.h"
#include "proto/message.h"
#include "tests/fuzz/fuzz.h"

enum { FRAME_LIMIT = 2048 };

static void parse_message(const struct frame *frame)
{
    struct error error;
    json_t *message = message_parse(frame, &error);
    if (!message)
        return;
    struct job_options options;
    struct job_progress progress;
    struct phase_figures figures;
    options_from_json(json_object_get(message, "options"), &options, &error);
    free((void *)options.phase_ids);
    progress_from_message(message, &progress, &error);
    phase_figures_from_message(message, &figures, &error);
    message_to_error(message, &error);
    json_decref(message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct frame_decoder decoder = {.limit = FRAME_LIMIT};
    enum frame_status status = FRAME_INCOMPLETE;
    for (size_t fed = 0, decoded = 0, piece; fed < size && status == FRAME_INCOMPLETE;
         fed += piece) {
        size_t room;
        void *space = frame_decoder_space(&decoder, &room);
        require(space && room > 0);
        piece = 1 + size % 97;
        piece = piece < room ? piece : room;
        piece = piece < size - fed ? piece : size - fed;
        memcpy(space, data + fed, piece);
        frame_decoder_fill(&decoder, piece);

        struct frame frame;
        struct error error;
        while ((status = frame_decoder_next(&decoder, &frame, &error)) == FRAME_READY) {
            decoded += FRAME_HEADER_SIZE;
            require(frame.size <= FRAME_LIMIT && decoded + frame.size <= fed + piece);
            require(memcmp(frame.payload, data + decoded, frame.size) == 0);
            decoded += frame.size;
            if (frame.kind == FRAME_MESSAGE)
                parse_message(&frame);
        }
    }
    frame_decoder_free(&decoder);
    return 0;
}
