#include "common/schedule/strategy/planner.h"

#include <math.h>
#include <string.h>

#include "common/base/random.h"

enum { LAST_STATION = 8 };

/* A sender's place along the chip, as far as its routes go. */
static int8_t station_of(struct site site)
{
    return (int8_t)(site.column + site.flip);
}

/* R7: the next sender must wait for such a stream's writes, which costs nothing if none is left. */
static bool ends_in_contested_write(const struct shape *shape, const struct stream *stream)
{
    const struct receiver *receiver = stream->receivers;
    const struct piece *last = &stream->pieces[stream->piece_count - 1];
    return receiver->contested && shape->write_elements[last->first_destination + receiver->rank];
}

static struct outline *draw_outlines(struct work *work, const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    struct outline *outlines = NEW(work, struct outline, component->stream_count);
    for (uint32_t s = 0; s < component->stream_count; s++) {
        const struct stream *stream = &component->streams[s];
        bool blocks = ends_in_contested_write(attempt->problem->shape, stream);
        outlines[s] = (struct outline){
            .first = stream->receivers[0],
            .last = stream->receivers[stream->receiver_count - 1],
            .mean_delay = stream->mean_delay,
            .source = stream->source,
            .lane = stream->source ^ stream->paired,
            .station = station_of(attempt->problem->sites[stream->source]),
            .blocks = blocks && attempt->tuning.blockers_last,
        };
    }
    return outlines;
}

struct planner planner_create(struct work *work, const struct attempt *attempt)
{
    const struct phase *phase = attempt->problem->shape->phase;
    return (struct planner){
        .work = work,
        .attempt = attempt,
        .streams = attempt->component->streams,
        .outlines = draw_outlines(work, attempt),
        .clusters = find_clusters(work, attempt->component),
        .chains =
            attempt->tuning.word_price > 0 ? find_chains(work, phase, attempt->component) : NULL,
    };
}

static void outline_next_piece(struct planner *planner, uint32_t index)
{
    const struct phase *phase = planner->attempt->problem->shape->phase;
    struct outline *outline = &planner->outlines[index];
    struct piece piece = planner_piece(planner, index);
    outline->first_address = write_address(phase, &piece, &outline->first);
    outline->last_address = write_address(phase, &piece, &outline->last);
    outline->before = (struct piece_name){NONE, 0};
    if (planner->chains)
        outline->before = planner->chains[index][planner->sent[index].pieces].before;
}

void planner_begin(struct planner *planner, struct draft *draft, const struct habit *habits)
{
    struct work *work = planner->work;
    const struct component *component = planner->attempt->component;
    planner->draft = draft;
    planner->ports = ports_for_component(work, planner->attempt->problem->shape, component);
    planner->sent = ZEROED(work, struct sent, component->stream_count);
    for (uint32_t s = 0; s < component->stream_count; s++)
        outline_next_piece(planner, s);
    planner->fronts = NEW(work, struct front, planner->clusters.count);
    for (uint32_t c = 0; c < planner->clusters.count; c++) {
        const struct cluster *cluster = &planner->clusters.items[c];
        planner->fronts[c] = (struct front){
            .streams = work_copy(work, &work->scratch, cluster->streams,
                                 cluster->stream_count * sizeof *cluster->streams),
            .stream_count = cluster->stream_count,
            .sequel = {NONE, 0},
            .station = habits[c].sweep == SWEEP_DOWN ? LAST_STATION : 0,
            .habit = habits[c],
        };
    }
}

void planner_end(struct planner *planner)
{
    planner->draft->horizon = planner->ports.horizon;
    planner->draft->words = planner->ports.words;
}

int32_t planner_open(struct planner *planner, uint32_t cluster)
{
    struct front *front = &planner->fronts[cluster];
    int32_t free = start_by_receiver(&planner->ports, planner->streams[*front->streams].receivers);
    front->end = free - 2 * (MAX_ROUTE + MAX_LAG); /* early enough that no offer is as good */
    if (front->habit.seed)
        front->at = random_below(&front->habit.seed, front->stream_count);
    return free;
}

static float cycles_lost(const struct front *front, const struct outline *outline, int32_t start)
{
    float lost = (float)(start - front->end) + outline->mean_delay - front->mean_delay;
    return lost > 0 ? lost : 0;
}

/* What counts against a stream's next piece, apart from its time and its own words. */
static inline float handicap(const struct planner *planner, struct front *front,
                             const struct outline *outline)
{
    float cost = outline->blocks ? BLOCKER_COST : 0;
    if (planner->dislike)
        cost += planner->dislike[outline->source];
    if (front->habit.seed && !front->begun)
        cost += (float)random_below(&front->habit.seed, FIRST_CHOICE_NOISE);
    if (front->habit.sweep != SWEEP_NONE) {
        int stations = abs(outline->station - front->station);
        cost += (float)(stations * (front->begun ? STEP_COST : FIRST_STEP_COST));
    }
    /* Going before the piece that it continues costs one of the two a pointer, sooner or later. */
    struct piece_name before = outline->before;
    bool jumps = before.stream != NONE && planner->sent[before.stream].pieces <= before.piece;
    return jumps ? cost + front->habit.word_price : cost;
}

/* The two outer receivers rule most streams out, without a look at the rest. */
static inline int32_t outer_start(const struct ports *ports, const struct outline *outline)
{
    int32_t start = max_i32(start_by_receiver(ports, &outline->first),
                            start_by_receiver(ports, &outline->last));
    start = max_i32(start, ports->tiles[outline->source].send_free);
    return max_i32(start, ports->tiles[outline->lane].send_free);
}

/* `extra` is the piece's handicap. */
static void bid_in_full(struct planner *planner, const struct front *front, uint32_t index,
                        float extra, struct offer *best)
{
    const struct stream *stream = &planner->streams[index];
    const struct outline *outline = &planner->outlines[index];
    struct piece piece = planner_piece(planner, index);
    int32_t by_reading = start_by_reading(&planner->ports, stream, &piece);
    if (by_reading && cycles_lost(front, outline, by_reading) + extra >= best->cost)
        return;
    struct quote quote = ports_quote(&planner->ports, stream, &piece);
    float cost = cycles_lost(front, outline, quote.start) + extra +
                 front->habit.word_price * (float)quote.extra_words / (float)stream->receiver_count;
    planner->draft->steps += stream->receiver_count;
    if (cost < best->cost)
        *best = (struct offer){index, quote, cost};
}

/* Makes `best` this stream's next piece, if that is cheaper. */
static inline void bid(struct planner *planner, struct front *front, uint32_t index,
                       struct offer *best)
{
    const struct tile_ports *tiles = planner->ports.tiles;
    const struct outline *outline = &planner->outlines[index];
    bool pointer = (outline->first.mode == MODE_UNPAIRED) &
                   (outline->first_address != tiles[outline->first.tile].next_address) &
                   (outline->last_address != tiles[outline->last.tile].next_address);
    float least = cycles_lost(front, outline, outer_start(&planner->ports, outline)) +
                  (pointer ? front->habit.word_price : 0);
    planner->draft->steps += 2;
    if (least >= best->cost)
        return;
    float extra = handicap(planner, front, outline);
    if (least + extra < best->cost)
        bid_in_full(planner, front, index, extra, best);
}

struct offer planner_offer_of(struct planner *planner, uint32_t stream)
{
    struct piece piece = planner_piece(planner, stream);
    return (struct offer){stream, ports_quote(&planner->ports, &planner->streams[stream], &piece),
                          0};
}

struct offer planner_best_offer(struct planner *planner, uint32_t cluster)
{
    struct front *front = &planner->fronts[cluster];
    if (front->stream_count == 1)
        return planner_offer_of(planner, *front->streams);
    struct offer best = {.cost = INFINITY};
    struct piece_name sequel = front->sequel;
    if (sequel.stream != NONE && planner->sent[sequel.stream].pieces == sequel.piece &&
        planner->clusters.of_stream[sequel.stream] == cluster)
        bid(planner, front, sequel.stream, &best);

    /* Any other piece needs a pointer, so once an offer is as cheap as that, it will do. */
    float enough = 0.25F + (planner->streams[*front->streams].paired ? 0 : front->habit.word_price);
    uint32_t left = min_u32(front->stream_count, planner->attempt->tuning.reach);
    for (uint32_t at = front->at; left && best.cost > enough; left--, at++) {
        at = at < front->stream_count ? at : 0;
        bid(planner, front, front->streams[at], &best);
    }
    return best;
}

static uint32_t place_in(const struct front *front, uint32_t stream)
{
    uint32_t low = 0;
    for (uint32_t size = front->stream_count; size > 1; size -= size / 2)
        low += front->streams[low + size / 2] <= stream ? size / 2 : 0;
    return low;
}

/* The rest of a cut piece joins its run if nothing came between them, and stays one message. */
static void add_run(struct planner *planner, struct offer offer, int32_t items)
{
    struct sent *sent = &planner->sent[offer.stream];
    if (sent->words && sent->end == offer.quote.start) {
        planner->draft->runs.items[sent->run].items += items;
        planner->ports.words -= 1 + planner->streams[offer.stream].receiver_count;
    } else {
        draft_add(planner->work, planner->draft, offer.stream, items);
        sent->run = planner->draft->runs.count - 1;
    }
    sent->end = offer.quote.start + items;
}

bool planner_accept(struct planner *planner, struct offer offer, int32_t most)
{
    const struct stream *stream = &planner->streams[offer.stream];
    struct front *front = &planner->fronts[planner->clusters.of_stream[offer.stream]];
    struct sent *sent = &planner->sent[offer.stream];
    struct piece piece = planner_piece(planner, offer.stream);
    bool whole = piece_items(stream, &piece) / 2 < most; /* leaves no scrap */
    if (!whole)
        piece.words = (uint16_t)(most << stream->paired);
    ports_commit(&planner->ports, stream, &piece, offer.quote);
    add_run(planner, offer, piece_items(stream, &piece));
    planner->draft->steps += 2U * stream->receiver_count + 4;

    front->at = place_in(front, offer.stream);
    front->end = sent->end;
    front->mean_delay = stream->mean_delay;
    front->station = planner->outlines[offer.stream].station;
    front->begun = true;
    if (planner->chains)
        front->sequel = planner->chains[offer.stream][sent->pieces].after;
    sent->words = whole ? 0 : (uint16_t)(sent->words + piece.words);
    sent->pieces += whole;
    if (sent->pieces < stream->piece_count) {
        outline_next_piece(planner, offer.stream);
        return false;
    }
    memmove(&front->streams[front->at], &front->streams[front->at + 1],
            (--front->stream_count - front->at) * sizeof *front->streams);
    return true;
}
