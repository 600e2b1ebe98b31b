/* Works out what follows from a stream's pieces and tiles. */
#include "common/base/util.h"
#include "common/schedule/problem/problem.h"

struct site *chip_sites(struct work *work, uint32_t tile_count)
{
    struct site *sites = NEW(work, struct site, tile_count);
    for (uint32_t tile = 0; tile < tile_count; tile++)
        sites[tile] = tile_site(tile);
    return sites;
}

static void locate_receivers(const struct problem *problem, struct stream *stream)
{
    int32_t total = 0, longest = 0;
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        struct receiver *receiver = &stream->receivers[r];
        receiver_locate(receiver, problem->sites, stream->source, stream->paired);
        receiver->contested = false;
        stream->divisible &= receiver->tile != stream->source; /* R2 */
        total += receiver_delay(receiver);
        longest = max_i32(longest, receiver_delay(receiver));
    }
    stream->mean_delay = (float)total / (float)stream->receiver_count;
    stream->tail = (int16_t)(longest + SETTLE_CYCLES);
}

static void mark_contested(const struct shape *shape, struct stream *stream)
{
    for (uint32_t i = 0; i < stream->piece_count; i++) {
        const uint32_t *written = &shape->write_elements[stream->pieces[i].first_destination];
        stream->contested |= shape->read_elements[stream->pieces[i].transfer] != 0;
        for (uint32_t r = 0; r < stream->receiver_count; r++) {
            bool contested = written[stream->receivers[r].rank];
            stream->receivers[r].contested |= contested;
            stream->writes_contested |= contested;
        }
    }
}

struct stream complete_stream(const struct problem *problem, struct stream stream)
{
    const struct shape *shape = problem->shape;
    const struct phase *phase = shape->phase;
    for (uint32_t i = 0; phase->iterations > 1 && i < stream.piece_count; i++)
        stream.patched |= transfer_is_patched(phase, &phase->transfers[stream.pieces[i].transfer]);
    stream.partial =
        stream.receiver_count < phase->transfers[stream.pieces->transfer].destination_count;
    stream.dependent = shape->dependent && shape->dependent[stream.pieces[0].transfer];
    stream.divisible = stream.receiver_count > 1 + stream.paired && !stream.patched;
    locate_receivers(problem, &stream);
    if (shape->read_elements)
        mark_contested(shape, &stream);
    return stream;
}

void problem_add_stream(struct work *work, struct problem *problem, struct stream stream)
{
    for (uint32_t i = 0; i < stream.piece_count; i++)
        stream.items += piece_items(&stream, &stream.pieces[i]);
    *APPEND(work, problem->streams) = complete_stream(problem, stream);
}
