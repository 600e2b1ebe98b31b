/*
 * By R7, a send never overlaps a write to any of its words, and by R10 writes do not overlap each
 * other. So a message can be taken to read all its words at S and to write them all at P, which is
 * always later. Sorting those steps by cycle gives an order in which to run them.
 *
 * Which words are written, and when, is the same in every iteration. So each side is run once, and
 * a read that moves gives a value with a choice for each iteration.
 */
#include "common/verify/replay.h"

#include "common/base/sort.h"
#include "common/verify/fault.h"
#include "common/verify/image.h"
#include "common/verify/location.h"

enum { POLL_STEPS = 4096, PREFETCH_STEPS = 8 };

/* A send or a receive. */
struct replay_step {
    uint32_t message; /* numbered tile by tile */
    uint32_t location;
    uint32_t moving_send; /* its index on the tile if it has a patch; otherwise NO_PATCH */
    uint16_t words;
    bool is_write;
};

struct replay {
    struct work *work;
    const struct phase *phase;
    const struct timeline *timeline;
    struct values *values;
    struct value *choices; /* room for one for each iteration */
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
                                      .words = (uint16_t)receive_words(receive),
                                      .is_write = true});
    }
}

/* Past the end, it is the first again, so that a loop can look ahead freely. */
static struct replay_step *step_at(const struct replay *replay, size_t place)
{
    return &replay->steps[place < replay->step_count ? (uint32_t)replay->order[place] : 0];
}

static void order_steps(struct replay *replay)
{
    struct work *work = replay->work;
    uint32_t first_messages[MAX_TILES], tile_count = replay->phase->tile_count;
    size_t room = 1;
    for (uint32_t tile = 0; tile < tile_count; tile++) {
        const struct tile_timeline *timeline = &replay->timeline->tiles[tile];
        first_messages[tile] = replay->message_count;
        replay->message_count += timeline->send_count;
        room += (size_t)timeline->send_count + timeline->receive_count;
    }
    replay->steps = NEW(work, struct replay_step, room);
    replay->order = NEW(work, uint64_t, room);
    for (uint32_t tile = 0; tile < tile_count; tile++)
        add_steps(replay, tile, first_messages);
    struct arena mark = work->scratch;
    sort_by_high_bits(replay->order, NEW(work, uint64_t, room), replay->step_count, 32);
    arena_rewind(&work->scratch, mark);
}

static struct value read_sent(const struct replay *replay, struct image *image,
                              const struct replay_step *step)
{
    if (step->moving_send == NO_PATCH)
        return image_read(image, step->location, step->words);
    const struct row_table *table = replay->timeline->table;
    uint32_t tile = location_tile(step->location);
    const struct send *send = &replay->timeline->tiles[tile].sends[step->moving_send];
    for (uint32_t i = 0; i < table->iterations; i++)
        replay->choices[i] =
            image_read(image, location_of(tile, send_address(table, send, i)), step->words);
    work_poll(replay->work);
    return values_choose(replay->values, replay->choices, table->iterations);
}

static struct image *run_rows(struct replay *replay)
{
    order_steps(replay);
    struct image *image = image_create(replay->work, replay->values, replay->phase->tile_count);
    struct value *sent = NEW(replay->work, struct value, replay->message_count);
    for (size_t i = 0; i < replay->step_count; i++) {
        __builtin_prefetch(step_at(replay, i + 2 * (size_t)PREFETCH_STEPS));
        const struct replay_step *step = step_at(replay, i);
        if (i % POLL_STEPS == 0)
            work_poll(replay->work);
        if (step->is_write)
            image_write(image, step->location, step->words, sent[step->message]);
        else
            sent[step->message] = read_sent(replay, image, step);
    }
    return image;
}

static void run_transfer(const struct replay *replay, struct image *image,
                         const struct transfer *transfer)
{
    const struct phase *phase = replay->phase;
    for (uint32_t i = 0; i < transfer->source_count; i++) {
        uint32_t from = location_of(transfer->source, phase_source_address(phase, transfer, i));
        replay->choices[i] = image_read(image, from, transfer->words);
    }
    struct value value = values_choose(replay->values, replay->choices, transfer->source_count);
    uint32_t end = transfer->first_destination + transfer->destination_count;
    for (uint32_t i = transfer->first_destination; i < end; i++)
        image_write(image,
                    location_of(phase->destination_tiles[i], phase->destination_addresses[i]),
                    transfer->words, value);
}

static struct image *run_snapshot(const struct replay *replay)
{
    const struct phase *phase = replay->phase;
    struct image *image = image_create(replay->work, replay->values, phase->tile_count);
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        work_poll(replay->work);
        run_transfer(replay, image, &phase->transfers[i]);
    }
    return image;
}

/* Gives scratch its starting contents back, so that what the rows left there is no difference. */
static void forget_scratch(const struct phase *phase, struct image *image)
{
    for (uint32_t tile = 0; phase->scratch && tile < phase->tile_count; tile++) {
        uint32_t location = location_of(tile, phase->scratch[tile].address);
        image_write(image, location, phase->scratch[tile].bytes / WORD_BYTES,
                    (struct value){INITIAL_MEMORY, location});
    }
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

static void describe(const struct timeline *timeline, struct value_difference difference,
                     struct error *error)
{
    uint32_t location = difference.offset;
    uint32_t right = difference.origins[0], wrong = difference.origins[1];
    fault_describe(error, "R11", location_tile(location), last_write_cycle(timeline, location),
                   "in iteration %u, 0x%x ends with the word that tile %u had at 0x%x, but should "
                   "have that of tile %u at 0x%x",
                   difference.iteration, location_address(location), location_tile(wrong),
                   location_address(wrong), location_tile(right), location_address(right));
}

static void run_both(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct replay *replay = argument;
    replay->work = work;
    replay->values = values_create(work, replay->phase->iterations);
    replay->choices = NEW(work, struct value, replay->phase->iterations);
    struct image *wanted = run_snapshot(replay), *got = run_rows(replay);
    forget_scratch(replay->phase, got);
    struct value_difference difference;
    if (image_find_difference(wanted, got, &difference)) {
        describe(replay->timeline, difference, work->error);
        work_abandon(work);
    }
}

bool replay_check(const struct phase *phase, const struct timeline *timeline,
                  const struct runner *runner, struct error *error)
{
    struct replay replay = {.phase = phase, .timeline = timeline};
    return check_word_counts(phase, timeline, error) &&
           work_run(runner, run_both, &replay, NULL, error);
}
