/*
 * The families strategy, for multicasts.
 *
 * A multicast waits for the last of its receivers, so tiles that listen together must stay in
 * step. Every tile therefore finishes one family of disjoint clusters before it begins the next.
 * Within a family, the cluster that is furthest behind takes the piece that arrives soonest,
 * counting the row words that it costs: a piece that continues the last one's address, with no
 * gap, takes one word on each receiver in place of three.
 */
#include <math.h>
#include <string.h>

#include "common/base/random.h"
#include "common/schedule/clusters.h"
#include "common/schedule/heap.h"
#include "common/schedule/knob.h"
#include "common/schedule/ports.h"
#include "common/schedule/strategy.h"

/* Where a cluster has got to. */
struct front {
    uint32_t at;      /* the place, among its streams, of the one that it took last */
    int32_t end;      /* S + n of that piece */
    float mean_delay; /* of that piece */
    bool begun;
};

struct planner {
    struct work *work;
    const struct attempt *attempt;
    const struct stream *streams;
    struct draft *draft;
    struct ports ports;
    struct clusters clusters; /* a stream leaves its cluster when it is done */
    struct front *fronts;     /* by cluster */
    uint32_t *sent;           /* by stream: how many of its pieces */
    uint32_t *fillers;        /* by tile: the cluster of the copies that it receives, or NONE */
    uint64_t random;
};

struct offer {
    uint32_t at; /* among the cluster's streams */
    int32_t start;
    float cost; /* in cycles lost by the cluster */
};

static float cycles_lost(const struct front *front, const struct stream *stream, int32_t start)
{
    float lost = (float)(start - front->end) + stream->mean_delay - front->mean_delay;
    return lost > 0 ? lost : 0;
}

/* Makes `best` this stream's next piece, if that is cheaper. True if it continues the last. */
static bool bid(struct planner *planner, uint32_t cluster, uint32_t at, struct offer *best)
{
    const struct ports *ports = &planner->ports;
    const struct front *front = &planner->fronts[cluster];
    uint32_t index = planner->clusters.items[cluster].streams[at];
    const struct stream *stream = &planner->streams[index];
    const struct piece *piece = &stream->pieces[planner->sent[index]];
    float price = planner->attempt->tuning.word_price;
    float noise =
        planner->attempt->seed && !front->begun ? (float)random_below(&planner->random, 64) : 0;

    /* The two outer receivers rule most streams out, without a look at the rest. */
    const struct receiver *first = stream->receivers, *last = first + stream->receiver_count - 1;
    bool continues = !needs_pointer(ports, piece, first) || !needs_pointer(ports, piece, last);
    int32_t start =
        max_i32(start_by_sender(ports, stream),
                max_i32(start_by_receiver(ports, first), start_by_receiver(ports, last)));
    planner->draft->steps += 2;
    if (cycles_lost(front, stream, start) + noise + (continues || stream->paired ? 0 : price) >=
        best->cost)
        return continues;

    start = ports_earliest(ports, stream, piece);
    float words = (float)ports_extra_words(ports, stream, piece, start);
    float cost = cycles_lost(front, stream, start) + noise + price * words / stream->receiver_count;
    planner->draft->steps += stream->receiver_count;
    if (cost < best->cost)
        *best = (struct offer){at, start, cost};
    return continues;
}

static struct offer best_offer(struct planner *planner, uint32_t cluster)
{
    uint32_t count = planner->clusters.items[cluster].stream_count;
    uint32_t at = planner->fronts[cluster].at;
    struct offer best = {.cost = INFINITY};
    float least = 0; /* that any stream not yet seen can cost */
    for (uint32_t seen = 0; seen < min_u32(count, planner->attempt->tuning.reach); seen++, at++) {
        at = at < count ? at : 0;
        if (bid(planner, cluster, at, &best))
            least = planner->attempt->tuning.word_price;
        if (best.cost <= least + KF(10, 0.25f))
            break;
    }
    return best;
}

/* Returns the stream if that was its last piece. */
static const struct stream *accept(struct planner *planner, uint32_t number, struct offer offer)
{
    struct cluster *cluster = &planner->clusters.items[number];
    uint32_t index = cluster->streams[offer.at];
    const struct stream *stream = &planner->streams[index];
    const struct piece *piece = &stream->pieces[planner->sent[index]++];
    ports_commit(&planner->ports, stream, piece, offer.start);
    draft_add(planner->work, planner->draft, index, piece_items(stream, piece));
    planner->draft->steps += stream->receiver_count + 4U;
    planner->fronts[number] = (struct front){offer.at, offer.start + piece_items(stream, piece),
                                             stream->mean_delay, true};
    if (planner->sent[index] < stream->piece_count)
        return NULL;
    memmove(&cluster->streams[offer.at], &cluster->streams[offer.at + 1],
            (--cluster->stream_count - offer.at) * sizeof *cluster->streams);
    return stream;
}

/* A tile that has been multicasting heard nothing meanwhile. Fills that time with its copies. */
static void fill_silence(struct planner *planner, uint32_t tile, int32_t until)
{
    uint32_t number = planner->fillers[tile];
    while (number != NONE && planner->clusters.items[number].stream_count) {
        struct offer offer = best_offer(planner, number);
        uint32_t index = planner->clusters.items[number].streams[offer.at];
        const struct stream *stream = &planner->streams[index];
        int32_t items = piece_items(stream, &stream->pieces[planner->sent[index]]);
        if (offer.start + receiver_delay(stream->receivers) + items / KI(11, 2) > until)
            return;
        accept(planner, number, offer);
    }
}

static void run_family(struct planner *planner, uint32_t family)
{
    struct heap behind = {0};
    for (uint32_t c = 0; c < planner->clusters.count; c++) {
        const struct cluster *cluster = &planner->clusters.items[c];
        if (cluster->family != family || !cluster->stream_count)
            continue;
        const struct receiver *receiver = planner->streams[cluster->streams[0]].receivers;
        planner->fronts[c].end = start_by_receiver(&planner->ports, receiver) - 4 * MAX_ROUTE;
        heap_push(planner->work, &behind, planner->fronts[c].end, c);
    }
    for (struct event next; planner->ports.horizon <= MAX_HORIZON && heap_pop(&behind, &next);) {
        work_poll(planner->work);
        const struct front *front = &planner->fronts[next.id];
        const struct stream *done = accept(planner, next.id, best_offer(planner, next.id));
        if (done && !done->filler)
            fill_silence(planner, done->source, front->end + (int32_t)front->mean_delay);
        if (planner->clusters.items[next.id].stream_count)
            heap_push(planner->work, &behind, front->end, next.id);
    }
}

/* Copies that fit in no silence go last of all, in a family of their own. */
static void set_fillers_aside(struct planner *planner)
{
    const struct component *component = planner->attempt->component;
    planner->fillers = NEW(planner->work, uint32_t, planner->ports.shape->phase->tile_count);
    for (uint32_t t = 0; t < component->tile_count; t++)
        planner->fillers[component->tiles[t]] = NONE;
    for (uint32_t c = 0; c < planner->clusters.count; c++) {
        const struct stream *stream = &planner->streams[planner->clusters.items[c].streams[0]];
        if (stream->filler) {
            planner->fillers[stream->receivers->tile] = c;
            planner->clusters.items[c].family = planner->clusters.family_count;
        }
    }
}

static void run_families(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    const struct component *component = attempt->component;
    const struct shape *shape = attempt->problem->shape;
    struct planner planner = {
        .work = work,
        .attempt = attempt,
        .streams = component->streams,
        .draft = draft,
        .ports = ports_for_component(work, shape, component),
        .clusters = find_clusters(work, component),
        .sent = ZEROED(work, uint32_t, component->stream_count),
        .random = attempt->seed,
    };
    colour_clusters(work, component, shape->phase->tile_count, &planner.clusters);
    set_fillers_aside(&planner);
    planner.fronts = ZEROED(work, struct front, planner.clusters.count);
    uint32_t count = planner.clusters.family_count;
    for (uint32_t i = 0; i < count; i++)
        run_family(&planner, attempt->tuning.reversed ? count - 1 - i : i);
    run_family(&planner, count);
    draft->horizon = planner.ports.horizon;
    draft->words = planner.ports.words;
}

const struct strategy strategy_families = {"families", run_families};
