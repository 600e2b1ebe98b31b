/*
 * By R7, a send never overlaps a write to any of its words, and by R10 writes do not overlap each
 * other. So a message can be taken to read all its words at S and to write them all at P, which is
 * always later. Sorting those steps by cycle gives an order in which to run them.
 */
#include "common/verify/replay.h"

#include <stdlib.h>

#include "common/base/sort.h"
#include "common/verify/fault.h"
#include "common/verify/image.h"
#include "common/verify/location.h"
#include "common/verify/spread.h"

enum { POLL_STEPS = 4096, PREFETCH_STEPS = 8 };

/* A send or a receive. */
struct replay_step {
    uint32_t message; /* numbered tile by tile */
    uint32_t location;
    uint32_t moving_send; /* its index on the tile if it has a patch; otherwise NO_PATCH */
    uint16_t words;
    bool is_write, is_last; /* the last step of its message */
};

struct replay {
    const struct phase *phase;
    const struct timeline *timeline;
    const struct runner *runner;
    uint32_t message_count;
    size_t step_count;
    struct replay_step *steps;
    uint64_t *order; /* the cycle, then the number, of each step */
};

static bool check_word_counts(const struct phase *phase, const struct timeline *timeline,
                              struct error *error)
{
    uint64_t wanted[MAX_TILES] = {0};
    for (uint32_t index = 0; index < phase->transfer_count; index++) {
        const struct transfer *transfer = &phase->transfers[index];
        for (uint32_t i = 0; i < transfer->destination_count; i++)
            wanted[phase->destination_tiles[transfer->first_destination + i]] += transfer->words;
    }
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        uint64_t received = 0;
        for (uint32_t i = 0; i < timeline->tiles[tile].receive_count; i++) {
            const struct receive *receive = &timeline->tiles[tile].receives[i];
            uint32_t words = receive_words(receive);
            received +=
                words - scratch_overlap(phase_scratch(phase, tile), receive->address, words);
        }
        if (received != wanted[tile])
            return FAULT(error, "R11", tile, timeline->table->tile_cycles[tile],
                         "the tile has received %llu words, but the snapshot sends it %llu",
                         (unsigned long long)received, (unsigned long long)wanted[tile]);
    }
    return true;
}

static void add_step(struct replay *replay, uint32_t cycle, struct replay_step step)
{
    replay->order[replay->step_count] = (uint64_t)cycle << 32 | replay->step_count;
    replay->steps[replay->step_count++] = step;
}

static void add_steps(struct replay *replay, uint32_t tile, const uint32_t *first_messages)
{
    const struct tile_timeline *timeline = &replay->timeline->tiles[tile];
    for (uint32_t i = 0; i < timeline->send_count; i++) {
        const struct send *send = &timeline->sends[i];
        add_step(replay, send->start,
                 (struct replay_step){.message = first_messages[tile] + i,
                                      .location = location_of(tile, send->address),
                                      .moving_send = send->patch == NO_PATCH ? NO_PATCH : i,
                                      .words = (uint16_t)send_words(send)});
    }
    for (uint32_t i = 0; i < timeline->receive_count; i++) {
        const struct receive *receive = &timeline->receives[i];
        add_step(replay, receive->start,
                 (struct replay_step){.message = first_messages[receive->source] + receive->send,
                                      .location = location_of(tile, receive->address),
                                      .is_write = true});
    }
}

/* Past the end, it is the first again, so that a loop can look ahead freely. */
static struct replay_step *step_at(const struct replay *replay, size_t place)
{
    return &replay->steps[place < replay->step_count ? (uint32_t)replay->order[place] : 0];
}

/* `seen` is zeroed, with an entry per message. */
static void mark_last_steps(struct replay *replay, bool *seen)
{
    for (size_t i = replay->step_count; i-- > 0;) {
        __builtin_prefetch(step_at(replay, i - 2 * (size_t)PREFETCH_STEPS));
        struct replay_step *step = step_at(replay, i);
        step->is_last = !seen[step->message];
        seen[step->message] = true;
    }
}

static bool order_steps(struct replay *replay)
{
    uint32_t first_messages[MAX_TILES], tile_count = replay->phase->tile_count;
    size_t room = 1;
    for (uint32_t tile = 0; tile < tile_count; tile++) {
        const struct tile_timeline *timeline = &replay->timeline->tiles[tile];
        first_messages[tile] = replay->message_count;
        replay->message_count += timeline->send_count;
        room += (size_t)timeline->send_count + timeline->receive_count;
    }
    replay->steps = malloc(room * sizeof *replay->steps);
    replay->order = malloc(room * sizeof *replay->order);
    uint64_t *spare = malloc(room * sizeof *spare);
    bool *seen = calloc(replay->message_count + 1, sizeof *seen);
    bool allocated = replay->steps && replay->order && spare && seen;
    if (allocated) {
        for (uint32_t tile = 0; tile < tile_count; tile++)
            add_steps(replay, tile, first_messages);
        sort_by_high_bits(replay->order, spare, replay->step_count, 32);
        mark_last_steps(replay, seen);
    }
    free(spare);
    free(seen);
    return allocated;
}

static uint32_t read_location(const struct timeline *timeline, const struct replay_step *step,
                              uint32_t iteration)
{
    if (step->moving_send == NO_PATCH)
        return step->location;
    uint32_t tile = location_tile(step->location);
    const struct send *send = &timeline->tiles[tile].sends[step->moving_send];
    return location_of(tile, send_address(timeline->table, send, iteration));
}

static bool run_step(const struct timeline *timeline, const struct replay_step *step,
                     uint32_t iteration, struct image *image, struct contents **contents)
{
    if (!step->is_write) {
        *contents = image_read(image, read_location(timeline, step, iteration), step->words);
        return *contents;
    }
    bool written = image_write(image, step->location, *contents);
    if (step->is_last) {
        free(*contents);
        *contents = NULL;
    }
    return written;
}

static bool run_rows(const struct replay *replay, uint32_t iteration, struct image *image,
                     struct error *error)
{
    struct contents **in_flight = calloc(replay->message_count + 1, sizeof(struct contents *));
    if (!in_flight)
        return error_no_memory(error);
    bool running = true;
    for (size_t i = 0; running && i < replay->step_count; i++) {
        __builtin_prefetch(step_at(replay, i + 2 * (size_t)PREFETCH_STEPS));
        __builtin_prefetch(&in_flight[step_at(replay, i + PREFETCH_STEPS)->message]);
        const struct replay_step *step = step_at(replay, i);
        if (i % POLL_STEPS == 0 && runner_cancelled(replay->runner))
            running = error_cancelled(error);
        else if (!run_step(replay->timeline, step, iteration, image, &in_flight[step->message]))
            running = error_no_memory(error);
    }
    for (uint32_t i = 0; !running && i < replay->message_count; i++)
        free(in_flight[i]);
    free(in_flight);
    return running;
}

static bool run_transfer(const struct phase *phase, const struct transfer *transfer,
                         uint32_t iteration, struct image *image)
{
    uint32_t from = location_of(transfer->source, phase_source_address(phase, transfer, iteration));
    struct contents *contents = image_read(image, from, transfer->words);
    bool written = contents;
    uint32_t end = transfer->first_destination + transfer->destination_count;
    for (uint32_t i = transfer->first_destination; written && i < end; i++)
        written = image_write(
            image, location_of(phase->destination_tiles[i], phase->destination_addresses[i]),
            contents);
    free(contents);
    return written;
}

static bool run_snapshot(const struct replay *replay, uint32_t iteration, struct image *image,
                         struct error *error)
{
    const struct phase *phase = replay->phase;
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        if (runner_cancelled(replay->runner))
            return error_cancelled(error);
        if (!run_transfer(phase, &phase->transfers[i], iteration, image))
            return error_no_memory(error);
    }
    return true;
}

/* When a word was last written, or the end of its tile's row if it never was. */
static uint32_t last_write_cycle(const struct timeline *timeline, uint32_t location)
{
    uint32_t tile = location_tile(location), address = location_address(location);
    for (uint32_t i = timeline->tiles[tile].receive_count; i-- > 0;) {
        const struct receive *receive = &timeline->tiles[tile].receives[i];
        uint32_t word = (address - receive->address) / WORD_BYTES;
        if (word < receive_words(receive))
            return receive->start + (word >> receive->paired);
    }
    return timeline->table->tile_cycles[tile];
}

static bool compare_images(const struct timeline *timeline, uint32_t iteration,
                           const struct image *wanted, const struct image *got, struct error *error)
{
    uint32_t location = 0;
    if (!image_find_difference(wanted, got, &location))
        return true;
    uint32_t right = image_origin(wanted, location), wrong = image_origin(got, location);
    return FAULT(error, "R11", location_tile(location), last_write_cycle(timeline, location),
                 "in iteration %u, 0x%x ends with the word that tile %u had at 0x%x, but should "
                 "have that of tile %u at 0x%x",
                 iteration, location_address(location), location_tile(wrong),
                 location_address(wrong), location_tile(right), location_address(right));
}

/* Gives scratch its starting contents back, so that what the rows left there is no difference. */
static bool forget_scratch(const struct phase *phase, const struct image *wanted, struct image *got,
                           struct error *error)
{
    for (uint32_t tile = 0; phase->scratch && tile < phase->tile_count; tile++) {
        if (!phase->scratch[tile].bytes)
            continue;
        uint32_t location = location_of(tile, phase->scratch[tile].address);
        struct contents *contents =
            image_read(wanted, location, phase->scratch[tile].bytes / WORD_BYTES);
        bool written = contents && image_write(got, location, contents);
        free(contents);
        if (!written)
            return error_no_memory(error);
    }
    return true;
}

static bool check_iterations(void *context, uint32_t first, uint32_t end, struct error *error)
{
    const struct replay *replay = context;
    bool passed = true;
    for (uint32_t i = first; passed && i < end; i++) {
        struct image *wanted = image_create(replay->phase->tile_count);
        struct image *got = image_create(replay->phase->tile_count);
        passed = wanted && got
                     ? run_snapshot(replay, i, wanted, error) && run_rows(replay, i, got, error) &&
                           forget_scratch(replay->phase, wanted, got, error) &&
                           compare_images(replay->timeline, i, wanted, got, error)
                     : error_no_memory(error);
        image_free(wanted);
        image_free(got);
    }
    return passed;
}

bool replay_check(const struct phase *phase, const struct timeline *timeline,
                  const struct runner *runner, struct error *error)
{
    if (!check_word_counts(phase, timeline, error))
        return false;
    struct replay replay = {.phase = phase, .timeline = timeline, .runner = runner};
    bool passed = order_steps(&replay)
                      ? spread_evenly(phase->iterations, runner, check_iterations, &replay, error)
                      : error_no_memory(error);
    free(replay.steps);
    free(replay.order);
    return passed;
}
