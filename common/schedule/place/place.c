/*
 * Each message goes after the last on each of its ports, at the first cycle where no control
 * meets a send's start (R5) or another control (R6). Lengths that break those rules wherever they
 * are put are split. So placement cannot fail, whatever order it is given.
 */
#include "common/schedule/place/place.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/debug.h"
#include "common/schedule/encode/row.h"
#include "common/schedule/place/replay.h"

static void create_controls(struct placer *placer)
{
    struct work *work = placer->work;
    const struct problem *problem = placer->problem;
    uint32_t tile_count = problem->shape->phase->tile_count, piece_count = 0;
    const uint32_t *write_starts = problem->shape->writes.starts;
    placer->controls = ZEROED(work, struct tile_controls, tile_count);
    for (uint32_t s = 0; s < problem->streams.count; s++) {
        const struct stream *stream = &problem->streams.items[s];
        placer->controls[stream->source].sends.room += stream->piece_count + 1;
        piece_count += stream->piece_count + 1;
    }
    for (uint32_t tile = 0; tile < tile_count; tile++) {
        struct tile_controls *controls = &placer->controls[tile];
        uint32_t writes = write_starts[tile + 1] - write_starts[tile];
        cycles_reserve(work, &controls->sends, controls->sends.room);
        cycles_reserve(work, &controls->muxes, writes + writes / 4 + 2);
        cycles_reserve(work, &controls->pics, writes / 4 + 2);
        controls->alone_until = placer->strict && placer->strict[tile] ? INT32_MAX : 0;
        ports_reset_tile(&placer->ports, tile);
    }
    placer->messages.items = NEW(work, struct message, piece_count);
    placer->messages.room = piece_count;
}

/* Also fills in the arrivals. */
static inline bool fits_at(struct placer *placer, const struct stream *stream,
                           const struct piece *piece, int32_t start, struct arrival *arrivals)
{
    if (!send_fits(&placer->controls[stream->source], start))
        return false;
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        const struct receiver *receiver = &stream->receivers[r];
        struct arrival *arrival = &arrivals[r];
        *arrival = (struct arrival){
            .receiver = receiver,
            .select = start + receiver->route,
            .items = piece_items(stream, piece),
            .joins = start + receiver->route == placer->ports.tiles[receiver->tile].receive_free,
            .pointer = needs_pointer(&placer->ports, piece, receiver),
        };
        if (!arrival_fits(&placer->controls[receiver->tile], arrival))
            return false;
    }
    return true;
}

static void place_message(struct placer *placer, const struct stream *stream,
                          const struct piece *piece, uint32_t form, struct arrival *arrivals)
{
    int32_t start = ports_earliest(&placer->ports, stream, piece),
            items = piece_items(stream, piece);
    while (!fits_at(placer, stream, piece, start, arrivals))
        start++;
    commit_send(&placer->ports, stream, piece, start);
    cycles_add(placer->work, &placer->controls[stream->source].sends, start, true);
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        const struct receiver *receiver = &stream->receivers[r];
        commit_receive(&placer->ports, piece, receiver, start + items);
        add_arrival(placer->work, &placer->controls[receiver->tile], &arrivals[r]);
    }
    *APPEND(placer->work, placer->messages) =
        (struct message){piece->transfer, start, piece->offset, piece->words, form};
    placer->shortest = min_i32(placer->shortest, items);
}

static void place_run(struct placer *placer, const struct stream *stream, struct progress *progress,
                      int32_t items, struct arrival *arrivals)
{
    uint32_t form = 2 * progress->subset + (stream->paired ? MESSAGE_PAIRED : 0);
    while (items && placer->ports.horizon <= MAX_HORIZON) {
        struct piece piece = piece_after(stream->pieces[progress->piece], progress->words);
        int32_t left = piece_items(stream, &piece);
        int32_t length = legal_length(stream, min_i32(items, left), placer->strict);
        piece.words = (uint16_t)(length << stream->paired);
        place_message(placer, stream, &piece, form, arrivals);
        progress->piece += length == left;
        progress->words = length == left ? 0 : (uint16_t)(progress->words + piece.words);
        items -= length;
    }
}

/* The commonest case by far. Told so, the compiler drops the loops and the tests for pairing. */
__attribute__((flatten)) static void place_unicast_run(struct placer *placer,
                                                       const struct stream *stream,
                                                       struct progress *progress, int32_t items)
{
    struct receiver receiver = *stream->receivers;
    struct stream unicast = *stream;
    struct arrival arrival;
    receiver.mode = MODE_UNPAIRED;
    unicast.receivers = &receiver;
    unicast.receiver_count = 1;
    unicast.paired = false;
    place_run(placer, &unicast, progress, items, &arrival);
}

/* Runs jump about in the phase, so each step of fetching one is begun a few runs ahead. */
static void prefetch_runs(const struct placer *placer, const struct stream *streams,
                          const struct run *next, const struct run *end)
{
    if (end - next <= 6)
        return;
    __builtin_prefetch(&streams[next[6].stream]);
    __builtin_prefetch(streams[next[4].stream].pieces);
    __builtin_prefetch(streams[next[4].stream].receivers);
    const struct piece *piece = streams[next[2].stream].pieces;
    __builtin_prefetch(
        &placer->ports.shape->phase->destination_addresses[piece->first_destination]);
}

static void place_draft(struct placer *placer, const struct stream *streams,
                        const struct draft *draft)
{
    struct progress *progress = &placer->progress[streams - placer->problem->streams.items];
    const struct run *end = draft->runs.items + draft->runs.count;
    for (const struct run *run = draft->runs.items; run < end; run++) {
        const struct stream *stream = &streams[run->stream];
        work_poll(placer->work);
        prefetch_runs(placer, streams, run, end);
        if (stream->partial && progress[run->stream].subset == 0)
            progress[run->stream].subset = add_subset(placer, stream);
        if (stream->receiver_count == 1)
            place_unicast_run(placer, stream, &progress[run->stream], run->items);
        else
            place_run(placer, stream, &progress[run->stream], run->items, placer->arrivals);
    }
}

/* Latest component first, since it is the later ones that give way under R5. */
static int32_t place_components(struct placer *placer, const struct draft *drafts, int32_t *ends)
{
    const struct problem *problem = placer->problem;
    uint64_t *order = NEW(placer->work, uint64_t, problem->component_count);
    for (uint32_t c = 0; c < problem->component_count; c++)
        order[c] = (uint64_t)(INT32_MAX - drafts[c].horizon - drafts[c].lateness) << 32 | c;
    sort_keys(order, problem->component_count);
    int32_t horizon = replay_bookings(placer, drafts, ends);
    for (uint32_t i = 0; i < problem->component_count && horizon <= MAX_HORIZON; i++) {
        placer->ports.horizon = 0;
        uint32_t c = (uint32_t)order[i];
        if (drafts[c].bookings.count)
            continue;
        place_draft(placer, problem->components[c].streams, &drafts[c]);
        ends[c] = placer->ports.horizon;
        horizon = max_i32(horizon, placer->ports.horizon);
    }
    return horizon;
}

static void make_plan(const struct placer *placer, struct plan **place)
{
    struct work *work = placer->work;
    uint32_t messages = placer->messages.count, subsets = placer->subsets.count;
    free(*place);
    struct plan *plan = *place = malloc(plan_size(messages, subsets));
    if (!plan) {
        error_no_memory(work->error);
        work_abandon(work);
    }
    *plan = (struct plan){.format = PLAN_FORMAT, .message_count = messages, .subset_size = subsets};
    memcpy(plan->messages, placer->messages.items, messages * sizeof *plan->messages);
    if (subsets)
        memcpy(&plan->messages[messages], placer->subsets.items, subsets * sizeof(uint16_t));
}

/* Makes strict the tiles on which a sendpicp cannot reach an even offset, and says if any are. */
static bool find_stuck_tiles(const struct phase *phase, const uint32_t *words, bool *strict)
{
    bool found = false;
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        found |= !words[tile] && !strict[tile];
        strict[tile] |= !words[tile];
    }
    return found;
}

enum { CHOOSY_ROUNDS = 3 }; /* after these, all tiles are made strict at once */

struct placement place_drafts(struct work *work, const struct problem *problem,
                              const struct draft *drafts, int32_t *ends, struct plan **plan)
{
    const struct phase *phase = problem->shape->phase;
    bool *strict = ZEROED(work, bool, phase->tile_count);
    for (int round = 0;; round++) {
        struct arena mark = work->scratch;
        if (round == CHOOSY_ROUNDS)
            memset(strict, true, phase->tile_count);
        struct placer placer = {
            .work = work,
            .problem = problem,
            .strict = round ? strict : NULL,
            .ports = ports_create(work, problem->shape),
            .arrivals = NEW(work, struct arrival, phase->tile_count),
            .progress = ZEROED(work, struct progress, problem->streams.count),
            .shortest = MAX_ITEMS,
        };
        create_controls(&placer);
        int32_t horizon = place_components(&placer, drafts, ends);
        if (horizon > MAX_HORIZON)
            return (struct placement){.horizon = horizon};
        make_plan(&placer, plan);
        if (placer.shortest >= ROOMY_ITEMS)
            return (struct placement){.horizon = horizon};
        const uint32_t *words = measure_rows(work, *plan, phase);
        if (!find_stuck_tiles(phase, words, strict))
            return (struct placement){horizon, words};
        debug_log("place: a sendpicp cannot reach an even offset, so placing again");
        arena_rewind(&work->scratch, mark);
    }
}
