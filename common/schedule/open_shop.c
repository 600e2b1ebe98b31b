/*
 * The open-shop strategy, for unicasts.
 *
 * Idle cycles cost a port more the less slack it has left. A port that falls free takes the job
 * that costs least. If every counterpart is busy, it looks along augmenting paths: it takes one,
 * cutting the running turn, and the displaced port looks for other work in the same way, or waits.
 */
#include <math.h>

#include "common/schedule/heap.h"
#include "common/schedule/knob.h"
#include "common/schedule/shop.h"

enum {
    MOST_LINKS = 64, /* looked at in one port */
    MOST_NODES = 256,
    ASLEEP = INT32_MAX,
};

#define WINDOW KI(0, 64)   /* how far ahead a turn may be booked */
#define SHORTEST KI(1, 16) /* a turn that would be cut shorter than this is undone instead */
#define SOFTNESS KF(2, 100)
#define EAGERNESS KI(3, 30)
#define CUT_WORDS KF(4, 5)
#define UNDO_COST KF(5, 0.5f)
#define OPTIMISM KF(6, 0)

/* A port in need of work: the free one, or one that the path to here displaces. */
struct node {
    uint32_t parent; /* which takes `job`, cutting this port's turn to `kept` items */
    uint32_t job;
    int32_t kept;
    uint32_t port;
    int32_t free, load; /* as they would be after the cut */
    int32_t resume;     /* when its old job could go on */
    float cost;         /* of the path, less this port's strain if nothing changed */
};

/* How a path ends: its last port starts a job, or waits. */
struct ending {
    uint32_t node, job; /* NONE to wait */
    int32_t until;
    float cost;
};

struct dispatcher {
    struct shop shop;
    struct draft *draft;
    struct heap events;
    int32_t *wakes;  /* by port */
    uint32_t *marks; /* by port: the last search that made it a node */
    uint32_t search;
    int32_t now;
    float word_price;
    uint32_t reach, node_count;
    struct ending best;
    struct node nodes[MOST_NODES];
};

/* Convex in the slack, and falling by 1 a cycle where there is none. */
static inline float strain(int32_t slack)
{
    float x = (float)slack;
    return slack >= 0 ? SOFTNESS * SOFTNESS / (x + SOFTNESS) : SOFTNESS - x + x * x / SOFTNESS;
}

/* The latest that a port can start on what it has left. */
static inline int32_t latest_start(const struct shop *shop, const struct port *port, int32_t load)
{
    const struct port *twin = &shop->ports[port->twin];
    if (twin != port && port->shared)
        load = max_i32(load, load - port->load + port->shared + twin->shared);
    return port->deadline - load;
}

static void consider_ending(struct dispatcher *d, struct ending ending)
{
    if (ending.cost < d->best.cost)
        d->best = ending;
}

/* The words that a job costs if it starts at these times, beyond the least. */
static inline float price_words(const struct dispatcher *d, const struct job *job, bool gap_here,
                                bool gap_there, uint32_t next_address)
{
    return d->word_price * (float)(gap_here + gap_there + (job->first_address != next_address));
}

static void consider_cut(struct dispatcher *d, uint32_t from, struct link link, int32_t here_latest)
{
    struct shop *shop = &d->shop;
    const struct node *node = &d->nodes[from];
    const struct port *here = &shop->ports[node->port], *there = &shop->ports[link.other];
    const struct turn *turn = &shop->turns.items[there->turn];
    uint32_t displaced = shop->jobs[turn->job].ports[here->side];
    if (d->marks[displaced] == d->search || shop->ports[displaced].turn != there->turn)
        return;
    const struct job *job = &shop->jobs[link.job];
    int32_t ready = shop_ready(here, job, from ? node->free : max_i32(node->free, d->now));
    int32_t start = shop_ready(there, job, ready + link.skew), began = turn->start[there->side];
    int32_t kept = start - began < SHORTEST ? 0 : start - began;
    if (kept >= turn->items - SHORTEST || start > d->now + 2 * WINDOW)
        return;
    if (kept && shop->attempt->keep_transfers) {
        kept = shop_clean_cut(shop, turn, kept);
        if (kept == turn->items)
            return;
    }
    int32_t given = turn->items - kept;
    int32_t there_latest = latest_start(shop, there, there->load + given);
    start = max_i32(start, kept ? began + kept : turn->was_free[there->side]);
    float cost = node->cost + strain(here_latest - (start - link.skew)) +
                 strain(there_latest - start) - strain(there_latest - (began + kept)) +
                 (kept ? CUT_WORDS * d->word_price : UNDO_COST);
    if (cost - OPTIMISM >= d->best.cost)
        return;
    const struct port *next = &shop->ports[displaced];
    int32_t stops = turn->start[here->side] + kept;
    d->marks[displaced] = d->search;
    d->nodes[d->node_count++] = (struct node){
        .parent = from,
        .job = link.job,
        .kept = kept,
        .port = displaced,
        .free = kept ? stops : turn->was_free[here->side],
        .load = next->load + given,
        .resume = start + job->left,
        .cost = cost - strain(latest_start(shop, next, next->load + given) - stops),
    };
}

/* Drops finished jobs from the links that will be looked at, and returns how many those are. */
static uint32_t tidy_links(struct shop *shop, struct port *port)
{
    for (uint32_t i = 0; i < min_u32(port->link_count, MOST_LINKS);) {
        struct job *job = &shop->jobs[port->links[i].job];
        if (job->left) {
            i++;
        } else {
            job->listed[port->side] = false;
            port->links[i] = port->links[--port->link_count];
        }
    }
    return min_u32(port->link_count, MOST_LINKS);
}

static void consider_endings(struct dispatcher *d, uint32_t index)
{
    struct shop *shop = &d->shop;
    const struct node *node = &d->nodes[index];
    struct port *here = &shop->ports[node->port];
    int32_t latest = latest_start(shop, here, node->load), until = node->resume;
    uint32_t count = tidy_links(shop, here);
    for (const struct link *link = here->links; link < here->links + count; link++) {
        const struct port *there = &shop->ports[link->other];
        const struct job *job = &shop->jobs[link->job];
        int32_t there_ready = shop_ready(there, job, there->free);
        int32_t start = max_i32(shop_ready(here, job, node->free), there_ready - link->skew);
        if (start > d->now + WINDOW) {
            until = min_i32(until, start);
            continue;
        }
        /* Left alone, the counterpart would idle a while too. */
        int32_t there_latest = latest_start(shop, there, there->load);
        float relief = strain(there_latest - max_i32(there_ready, d->now) - EAGERNESS) -
                       strain(there_latest - (start + link->skew));
        float words = price_words(d, job, start != node->free, start + link->skew != there->free,
                                  (here->side == RECEIVING ? here : there)->next_address);
        consider_ending(d, (struct ending){index, link->job, start,
                                           node->cost + strain(latest - start) - relief + words});
    }
    if (until != ASLEEP)
        consider_ending(d,
                        (struct ending){index, NONE, until,
                                        node->cost + strain(latest - until) + 3 * d->word_price});
    d->draft->steps += count + 4;
}

static void consider_cuts(struct dispatcher *d, uint32_t index)
{
    const struct shop *shop = &d->shop;
    const struct port *here = &shop->ports[d->nodes[index].port];
    int32_t latest = latest_start(shop, here, d->nodes[index].load);
    if (d->nodes[index].cost + strain(latest - d->nodes[index].free) + UNDO_COST - OPTIMISM >=
        d->best.cost)
        return;
    uint32_t count = min_u32(here->link_count, MOST_LINKS);
    for (uint32_t i = 0; i < count && d->node_count < d->reach; i++) {
        const struct port *there = &shop->ports[here->links[i].other];
        if (there->turn != NONE && there->free > d->now)
            consider_cut(d, index, here->links[i], latest);
    }
    d->draft->steps += count;
}

static void wake_at(struct dispatcher *d, uint32_t port, int32_t time)
{
    d->wakes[port] = d->shop.ports[port].load ? time : ASLEEP;
    if (d->wakes[port] != ASLEEP)
        heap_push(d->shop.work, &d->events, time, port);
}

static void start_job(struct dispatcher *d, uint32_t index)
{
    const struct turn *turn = shop_start(&d->shop, index);
    for (int side = SENDING; side <= RECEIVING; side++)
        wake_at(d, d->shop.jobs[index].ports[side], turn->start[side] + turn->items);
}

/* A counterpart that falls free finds a waiting port by itself, so one with slack sleeps on. */
static void wait_until(struct dispatcher *d, uint32_t index, int32_t until)
{
    const struct port *port = &d->shop.ports[index];
    int32_t slack = latest_start(&d->shop, port, port->load) - d->now;
    wake_at(d, index, max_i32(max_i32(until - WINDOW / 2, d->now + 1), d->now + slack / 2));
}

static void follow_path(struct dispatcher *d)
{
    struct shop *shop = &d->shop;
    for (const struct node *n = &d->nodes[d->best.node]; n != d->nodes; n = &d->nodes[n->parent]) {
        struct turn *turn = &shop->turns.items[shop->ports[n->port].turn];
        shop_cut(shop, turn, n->kept ? shop_clean_cut(shop, turn, n->kept) : 0);
    }
    for (const struct node *n = &d->nodes[d->best.node]; n != d->nodes; n = &d->nodes[n->parent])
        start_job(d, n->job);
    if (d->best.job == NONE)
        wait_until(d, d->nodes[d->best.node].port, d->best.until);
    else
        start_job(d, d->best.job);
}

static void serve(struct dispatcher *d, uint32_t index)
{
    const struct port *port = &d->shop.ports[index];
    d->marks[index] = ++d->search;
    d->nodes[0] = (struct node){
        .port = index,
        .free = port->free,
        .load = port->load,
        .resume = ASLEEP,
        .cost = -strain(latest_start(&d->shop, port, port->load) - port->free),
    };
    d->node_count = 1;
    d->best = (struct ending){.job = NONE, .cost = INFINITY};
    for (uint32_t n = 0; n < d->node_count; n++) {
        consider_endings(d, n);
        consider_cuts(d, n);
    }
    follow_path(d);
}

static void run_open_shop(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    struct dispatcher *d = NEW(work, struct dispatcher, 1);
    shop_create(work, attempt, &d->shop);
    d->draft = draft;
    d->events = (struct heap){0};
    d->wakes = NEW(work, int32_t, d->shop.port_count);
    d->marks = ZEROED(work, uint32_t, d->shop.port_count);
    d->search = 0;
    d->word_price = attempt->tuning.word_price;
    d->reach = min_u32(attempt->tuning.reach, MOST_NODES);
    for (uint32_t p = 0; p < d->shop.port_count; p++)
        wake_at(d, p, d->shop.ports[p].free);
    for (struct event event; heap_pop(&d->events, &event);) {
        work_poll(work);
        if (event.time > MAX_HORIZON) {
            draft->horizon = INT32_MAX;
            return;
        }
        if (event.time != d->wakes[event.id])
            continue;
        d->now = event.time;
        /* Paths could undo each other for ever. Without them, every turn finishes a job. */
        if (d->shop.turns.count / 64 > attempt->component->stream_count)
            d->reach = 1;
        serve(d, event.id);
    }
    shop_finish(&d->shop, draft);
}

const struct strategy strategy_open_shop = {"open-shop", run_open_shop};
