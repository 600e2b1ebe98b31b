#include "common/schedule/strategy/shop.h"

#include <string.h>

#include "common/base/random.h"
#include "common/schedule/timing/ports.h"

/* On the tile's own clock. A change of mode, and R7, are left to placement. */
static int32_t first_free(const struct attempt *attempt, uint32_t tile, enum side side)
{
    if (!attempt->after)
        return side == RECEIVING; /* R3 */
    const struct tile_ports *ports = &attempt->after->tiles[tile];
    return side == SENDING ? ports->send_free : ports->receive_free;
}

static uint16_t port_number(struct shop *shop, uint16_t *numbers, uint32_t tile, enum side side)
{
    uint16_t *number = &numbers[2 * tile + side];
    if (*number != UINT16_MAX)
        return *number;
    const struct problem *problem = shop->attempt->problem;
    struct site site = problem->sites[tile];
    int shift = 2 * site.line + 4 * site.column;
    *number = (uint16_t)shop->port_count++;
    struct port *port = &shop->ports[*number];
    *port = (struct port){.free = first_free(shop->attempt, tile, side),
                          .turn = NONE,
                          .twin = *number,
                          .shift = (int16_t)shift,
                          .side = (uint8_t)side,
                          .lag = (uint8_t)site.lag};
    uint16_t twin = numbers[2 * tile + !side];
    if (twin != UINT16_MAX && problem->shape->contested[tile]) {
        port->twin = twin;
        shop->ports[twin].twin = *number;
    }
    return *number;
}

static void create_job(struct shop *shop, uint16_t *numbers, uint32_t index)
{
    const struct phase *phase = shop->attempt->problem->shape->phase;
    const struct stream *stream = &shop->attempt->component->streams[index];
    const struct receiver *receiver = stream->receivers;
    const struct piece *last = &stream->pieces[stream->piece_count - 1];
    struct shop_job *job = &shop->jobs[index];
    *job = (struct shop_job){
        .contested = {stream->contested, receiver->contested},
        .first_address = write_address(phase, stream->pieces, receiver),
        .next_address = write_address(phase, last, receiver) + last->words * 4U,
    };
    job->ports[SENDING] = port_number(shop, numbers, stream->source, SENDING);
    job->ports[RECEIVING] = port_number(shop, numbers, receiver->tile, RECEIVING);
    struct port *from = &shop->ports[job->ports[SENDING]],
                *to = &shop->ports[job->ports[RECEIVING]];
    job->skew = (int16_t)(receiver->route + to->shift - from->shift);
    from->link_count++;
    to->link_count++;
    from->deadline += stream->tail; /* a sum for now */
}

/* A job needs its stream's first and last address, each of which is two misses in the cache away.
 */
ALWAYS_INLINE void prefetch_ends(const struct attempt *attempt, uint32_t index)
{
    enum { NEAR = 8, FAR = 16 };
    if (index + FAR >= attempt->component->stream_count)
        return;
    const struct stream *far = &attempt->component->streams[index + FAR], *near = far - NEAR;
    const uint32_t *addresses = attempt->problem->shape->phase->destination_addresses;
    __builtin_prefetch(far->pieces);
    __builtin_prefetch(&far->pieces[far->piece_count - 1]);
    __builtin_prefetch(far->receivers);
    __builtin_prefetch(&addresses[near->pieces->first_destination]);
    __builtin_prefetch(&addresses[near->pieces[near->piece_count - 1].first_destination]);
}

/* Takes the mean skew out of the receivers' clocks, and sets each port's start and deadline. */
static void set_clocks(struct shop *shop)
{
    uint32_t job_count = shop->attempt->component->stream_count;
    int64_t total = 0;
    for (uint32_t j = 0; j < job_count; j++)
        total += shop->jobs[j].skew;
    int32_t mean = (int32_t)(total / max_i64(job_count, 1));
    for (uint32_t j = 0; j < job_count; j++)
        shop->jobs[j].skew = (int16_t)(shop->jobs[j].skew - mean);
    for (struct port *port = shop->ports; port < shop->ports + shop->port_count; port++) {
        int32_t tail = port->side == SENDING ? port->deadline / (int32_t)port->link_count
                                             : port->lag + SETTLE_CYCLES;
        port->shift = (int16_t)(port->shift - (port->side == RECEIVING ? mean : 0));
        port->free += port->shift;
        port->blocked = port->free;
        port->deadline = shop->attempt->target - tail + port->shift;
    }
}

static void link_job(struct shop *shop, uint32_t index, int side)
{
    struct shop_job *job = &shop->jobs[index];
    struct port *port = &shop->ports[job->ports[side]];
    job->links[side] = port->link_count;
    port->links[port->link_count++] = (struct shop_link){
        index, job->ports[!side], (int16_t)(side == SENDING ? job->skew : -job->skew)};
}

static void unlink_job(struct shop *shop, const struct shop_job *job, int side)
{
    struct port *port = &shop->ports[job->ports[side]];
    struct shop_link last = port->links[--port->link_count];
    port->links[job->links[side]] = last;
    shop->jobs[last.job].links[side] = job->links[side];
}

/* A job is among its ports' links for as long as it has items left. */
static void set_left(struct shop *shop, uint32_t index, int32_t left)
{
    struct shop_job *job = &shop->jobs[index];
    int32_t change = left - job->left;
    for (int side = SENDING; side <= RECEIVING; side++) {
        struct port *port = &shop->ports[job->ports[side]];
        port->load += change;
        port->shared += job->contested[side] ? change : 0;
        if (!job->left)
            link_job(shop, index, side);
        else if (!left)
            unlink_job(shop, job, side);
    }
    job->left = left;
}

/* In a random order: a port looks at only its first links, and all must not pick the same few. */
static void link_jobs(struct shop *shop)
{
    const struct component *component = shop->attempt->component;
    struct shop_link *links =
        NEW(shop->work, struct shop_link, 2 * (size_t)component->stream_count);
    for (struct port *port = shop->ports; port < shop->ports + shop->port_count; port++) {
        port->links = links;
        links += port->link_count;
        port->link_count = 0;
    }
    uint32_t *order = NEW(shop->work, uint32_t, component->stream_count);
    uint64_t random = shop->attempt->seed;
    for (uint32_t j = 0; j < component->stream_count; j++) {
        uint32_t other = random_below(&random, j + 1);
        order[j] = j;
        order[j] = order[other];
        order[other] = j;
    }
    for (uint32_t j = 0; j < component->stream_count; j++)
        set_left(shop, order[j], component->streams[order[j]].items);
}

void shop_create(struct work *work, const struct attempt *attempt, struct shop *shop)
{
    const struct component *component = attempt->component;
    *shop = (struct shop){
        .work = work,
        .attempt = attempt,
        .ports = NEW(work, struct port, 2 * component->tile_count),
        .contested = component->contested,
        .jobs = NEW(work, struct shop_job, component->stream_count),
        .turns = {NEW(work, struct turn, 2 * component->stream_count), 0,
                  2 * component->stream_count},
    };
    uint16_t *numbers = NEW(work, uint16_t, 2 * attempt->problem->shape->phase->tile_count);
    for (uint32_t t = 0; t < component->tile_count; t++)
        memset(&numbers[2 * component->tiles[t]], 0xff, 2 * sizeof *numbers);
    for (uint32_t j = 0; j < component->stream_count; j++) {
        prefetch_ends(attempt, j);
        create_job(shop, numbers, j);
    }
    set_clocks(shop);
    link_jobs(shop);
}

/* R7: makes the tile's other port wait for a contested turn that ends at `end`. */
static void block_twin(struct shop *shop, const struct port *port, int32_t end)
{
    struct port *twin = &shop->ports[port->twin];
    int32_t wait = port->side == SENDING ? -port->lag : port->lag + SETTLE_CYCLES;
    if (twin != port)
        twin->blocked = end - port->shift + wait + twin->shift;
}

static void end_turn(struct shop *shop, const struct turn *turn)
{
    const struct shop_job *job = &shop->jobs[turn->job];
    for (int side = SENDING; side <= RECEIVING; side++) {
        struct port *port = &shop->ports[job->ports[side]];
        port->free = turn->start[side] + turn->items;
        if (job->contested[side])
            block_twin(shop, port, port->free);
    }
    shop->ports[job->ports[RECEIVING]].next_address = job->left ? 0 : job->next_address;
}

const struct turn *shop_start(struct shop *shop, uint32_t index)
{
    const struct shop_job *job = &shop->jobs[index];
    struct port *from = &shop->ports[job->ports[SENDING]],
                *to = &shop->ports[job->ports[RECEIVING]];
    int32_t start =
        max_i32(shop_ready(from, job, from->free), shop_ready(to, job, to->free) - job->skew);
    from->turn = to->turn = shop->turns.count;
    struct turn *turn = APPEND(shop->work, shop->turns);
    *turn = (struct turn){
        .job = index,
        .items = job->left,
        .start = {start, start + job->skew},
        .was_free = {from->free, to->free},
        .was_blocked = {shop->ports[from->twin].blocked, shop->ports[to->twin].blocked},
        .was_address = to->next_address,
    };
    set_left(shop, index, 0);
    end_turn(shop, turn);
    return turn;
}

int32_t shop_clean_cut(struct shop *shop, const struct turn *turn, int32_t items)
{
    const struct stream *stream = &shop->attempt->component->streams[turn->job];
    struct shop_job *job = &shop->jobs[turn->job];
    int32_t at = stream->items - job->left - turn->items + items;
    while (at < job->piece_at)
        job->piece_at -= stream->pieces[--job->piece].words;
    while (at > job->piece_at + stream->pieces[job->piece].words)
        job->piece_at += stream->pieces[job->piece++].words;
    int32_t back = min_i32(at - job->piece_at, items);
    int32_t on = job->piece_at + stream->pieces[job->piece].words - at;
    if (back < ROOMY_ITEMS && back <= on)
        return items - back;
    if (on < ROOMY_ITEMS || shop->attempt->keep_transfers || stream->patched)
        return min_i32(items + on, turn->items);
    return items;
}

void shop_cut(struct shop *shop, struct turn *turn, int32_t items)
{
    const struct shop_job *job = &shop->jobs[turn->job];
    if (items == turn->items)
        return;
    set_left(shop, turn->job, job->left + turn->items - items);
    turn->items = items;
    if (items) {
        end_turn(shop, turn);
        return;
    }
    for (int side = SENDING; side <= RECEIVING; side++) {
        struct port *port = &shop->ports[job->ports[side]];
        port->free = turn->was_free[side];
        port->turn = NONE;
        if (job->contested[side])
            shop->ports[port->twin].blocked = turn->was_blocked[side];
    }
    shop->ports[job->ports[RECEIVING]].next_address = turn->was_address;
}

void shop_finish(const struct shop *shop, struct draft *draft)
{
    for (const struct turn *turn = shop->turns.items; turn < shop->turns.items + shop->turns.count;
         turn++) {
        if (!turn->items)
            continue;
        const struct shop_job *job = &shop->jobs[turn->job];
        const struct port *to = &shop->ports[job->ports[RECEIVING]];
        draft_add(shop->work, draft, turn->job, turn->items);
        draft->horizon = max_i32(draft->horizon, turn->start[RECEIVING] + turn->items - to->shift +
                                                     to->lag + SETTLE_CYCLES);
        draft->words += (turn->start[SENDING] != turn->was_free[SENDING]) +
                        (turn->start[RECEIVING] != turn->was_free[RECEIVING]) +
                        (turn->was_address != job->first_address);
    }
    uint32_t cuts =
        draft->runs.count - min_u32(draft->runs.count, shop->attempt->component->stream_count);
    draft->words += 2 * ((int64_t)shop->attempt->component->receive_count + cuts);
}
