/*
 * The open-shop strategy, for unicasts.
 *
 * Idle cycles cost a port more the less slack it has left. A port that falls free takes the job
 * that costs least. If every counterpart is busy, it looks along augmenting paths: it takes one,
 * cutting the running turn, and the displaced port looks for other work in the same way, or waits.
 */
#include <math.h>

#include "common/base/random.h"
#include "common/schedule/strategy/alarms.h"
#include "common/schedule/strategy/shop.h"

enum { LARGEST_SHIFT = 256 /* of a port's clock */ };

/* No one setting is best for long, so a seeded attempt draws its own. */
struct shop_settings {
    int32_t window;    /* how far ahead a turn may be booked */
    int32_t eagerness; /* how long a port that is passed over is expected to idle */
    float softness;    /* the slack at which an idle cycle costs a quarter */
    float optimism;    /* what a path may hope to gain further on */
    float noise;       /* the most that chance takes off a job's cost */
};

static struct shop_settings choose_settings(uint64_t seed)
{
    if (!seed)
        return (struct shop_settings){
            .window = SHOP_WINDOW, .eagerness = SHOP_EAGERNESS, .softness = SHOP_SOFTNESS};
    uint64_t random = seed;
    struct shop_settings settings;
    settings.window = 24 + (int32_t)random_below(&random, 64);
    settings.eagerness = (int32_t)random_below(&random, 36);
    settings.softness = (float)(10 + random_below(&random, 60));
    settings.optimism = (float)random_below(&random, 4);
    settings.noise = random_below(&random, 2) ? 0 : (float)random_below(&random, 8);
    return settings;
}

/* A port in need of work: the free one, or one that the path to here displaces. */
struct path_node {
    uint32_t parent; /* which takes `job`, cutting this port's turn to `kept` items */
    uint32_t job;
    int32_t kept;
    uint32_t port;
    int32_t free, load; /* as they would be after the cut */
    int32_t resume;     /* when its old job could go on */
    float spent;        /* the cost of the path so far */
    float cost;         /* that, less this port's strain if it were to go on at once */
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
    struct alarms alarms; /* by port */
    uint32_t *marks;      /* by port: the last search that made it a node */
    uint32_t search;
    int32_t now;
    struct shop_settings settings;
    uint64_t random;
    float word_price;
    float least_gain;              /* the gain that it takes to justify a look at one more node */
    uint32_t node_count, expanded; /* the first `expanded` have had their cuts considered */
    struct ending best;
    struct path_node nodes[MOST_NODES];
};

/* Convex in the slack, and falling by 1 a cycle where there is none. */
static inline float strain(const struct dispatcher *d, int32_t slack)
{
    float x = (float)slack, soft = d->settings.softness;
    return slack >= 0 ? soft * soft / (x + soft) : soft - x + x * x / soft;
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
static inline float price_words(const struct dispatcher *d, const struct shop_job *job,
                                bool gap_here, bool gap_there, uint32_t next_address)
{
    return d->word_price * (float)(gap_here + gap_there + (job->first_address != next_address));
}

static void consider_cut(struct dispatcher *d, uint32_t from, struct shop_link link,
                         int32_t here_latest)
{
    struct shop *shop = &d->shop;
    const struct path_node *node = &d->nodes[from];
    const struct port *here = &shop->ports[node->port], *there = &shop->ports[link.other];
    const struct turn *turn = &shop->turns.items[there->turn];
    uint32_t displaced = shop->jobs[turn->job].ports[here->side];
    if (d->marks[displaced] == d->search || shop->ports[displaced].turn != there->turn)
        return;
    const struct shop_job *job = &shop->jobs[link.job];
    int32_t ready = shop_ready(here, job, from ? node->free : max_i32(node->free, d->now));
    int32_t start = shop_ready(there, job, ready + link.skew), began = turn->start[there->side];
    int32_t kept = start - began < SHORTEST_TURN ? 0 : start - began;
    if (kept >= turn->items - SHORTEST_TURN || start > d->now + 2 * d->settings.window)
        return;
    if (kept && shop->attempt->keep_transfers) {
        kept = shop_clean_cut(shop, turn, kept);
        if (kept == turn->items)
            return;
    }
    int32_t given = turn->items - kept;
    int32_t there_latest = latest_start(shop, there, there->load + given);
    start = max_i32(start, kept ? began + kept : turn->was_free[there->side]);
    float cost = node->cost + strain(d, here_latest - (start - link.skew)) +
                 strain(d, there_latest - start) - strain(d, there_latest - (began + kept)) +
                 (kept ? CUT_WORDS * d->word_price : UNDO_COST);
    if (cost - d->settings.optimism >= d->best.cost)
        return;
    const struct port *next = &shop->ports[displaced];
    int32_t stops = turn->start[here->side] + kept;
    d->marks[displaced] = d->search;
    d->nodes[d->node_count++] = (struct path_node){
        .parent = from,
        .job = link.job,
        .kept = kept,
        .port = displaced,
        .free = kept ? stops : turn->was_free[here->side],
        .load = next->load + given,
        .spent = cost,
        .resume = start + job->left,
        .cost = cost - strain(d, latest_start(shop, next, next->load + given) - stops),
    };
}

static void consider_start(struct dispatcher *d, uint32_t index, struct shop_link link,
                           int32_t start, int32_t latest)
{
    const struct shop *shop = &d->shop;
    const struct path_node *node = &d->nodes[index];
    const struct port *here = &shop->ports[node->port], *there = &shop->ports[link.other];
    const struct shop_job *job = &shop->jobs[link.job];
    /* Left alone, the counterpart would idle a while too. */
    int32_t there_latest = latest_start(shop, there, there->load);
    int32_t otherwise =
        max_i32(shop_ready(there, job, there->free), d->now) + d->settings.eagerness;
    float relief =
        strain(d, there_latest - otherwise) - strain(d, there_latest - (start + link.skew));
    float words = price_words(d, job, start != node->free, start + link.skew != there->free,
                              (here->side == RECEIVING ? here : there)->next_address);
    float cost = node->cost + strain(d, latest - start) - relief + words;
    if (d->settings.noise > 0)
        cost -= d->settings.noise * (float)random_below(&d->random, 16) / 16;
    consider_ending(d, (struct ending){index, link.job, start, cost});
}

static void consider_endings(struct dispatcher *d, uint32_t index)
{
    const struct shop *shop = &d->shop;
    const struct path_node *node = &d->nodes[index];
    const struct port *here = &shop->ports[node->port];
    int32_t latest = latest_start(shop, here, node->load), until = node->resume;
    int32_t free = node->free, soon = d->now + d->settings.window;
    uint32_t count = min_u32(here->link_count, MOST_LINKS);
    for (const struct shop_link *link = here->links; link < here->links + count; link++) {
        const struct port *there = &shop->ports[link->other];
        int32_t start = max_i32(free, there->free - link->skew);
        if (shop->contested) {
            const struct shop_job *job = &shop->jobs[link->job];
            start = max_i32(shop_ready(here, job, start),
                            shop_ready(there, job, there->free) - link->skew);
        }
        if (start > soon)
            until = min_i32(until, start);
        else
            consider_start(d, index, *link, start, latest);
    }
    if (until != ASLEEP)
        consider_ending(d, (struct ending){index, NONE, until,
                                           node->cost + strain(d, latest - until) +
                                               WAIT_WORDS * d->word_price});
    d->draft->steps += count + 4;
}

static void consider_cuts(struct dispatcher *d, uint32_t index)
{
    const struct shop *shop = &d->shop;
    const struct port *here = &shop->ports[d->nodes[index].port];
    int32_t latest = latest_start(shop, here, d->nodes[index].load);
    uint32_t count = min_u32(here->link_count, MOST_LINKS);
    for (uint32_t i = 0; i < count && d->node_count < MOST_NODES; i++) {
        const struct port *there = &shop->ports[here->links[i].other];
        if (there->turn != NONE && there->free > d->now)
            consider_cut(d, index, here->links[i], latest);
    }
    d->draft->steps += 2 * count;
}

static void wake_at(struct dispatcher *d, uint32_t port, int32_t time)
{
    alarm_set(d->alarms, port, d->shop.ports[port].load ? time : ASLEEP);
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
    wake_at(d, index,
            max_i32(max_i32(until - d->settings.window / 2, d->now + 1), d->now + slack / 2));
}

static void follow_path(struct dispatcher *d)
{
    struct shop *shop = &d->shop;
    for (const struct path_node *n = &d->nodes[d->best.node]; n != d->nodes;
         n = &d->nodes[n->parent]) {
        struct turn *turn = &shop->turns.items[shop->ports[n->port].turn];
        shop_cut(shop, turn, n->kept ? shop_clean_cut(shop, turn, n->kept) : 0);
    }
    for (const struct path_node *n = &d->nodes[d->best.node]; n != d->nodes;
         n = &d->nodes[n->parent])
        start_job(d, n->job);
    if (d->best.job == NONE)
        wait_until(d, d->nodes[d->best.node].port, d->best.until);
    else
        start_job(d, d->best.job);
}

/* The more there is to gain, the longer it looks. */
static bool worth_looking_on(const struct dispatcher *d, uint32_t seen)
{
    return d->best.cost - UNDO_COST + d->settings.optimism - d->least_gain * (float)seen > 0;
}

/* Of the nodes from `place` on, making more if there are none. False if there can be no more. */
static bool bring_cheapest_to(struct dispatcher *d, uint32_t place)
{
    while (place == d->node_count && d->expanded < place)
        consider_cuts(d, d->expanded++);
    if (place == d->node_count)
        return false;
    uint32_t cheapest = place;
    for (uint32_t i = place + 1; i < d->node_count; i++)
        cheapest = d->nodes[i].spent < d->nodes[cheapest].spent ? i : cheapest;
    struct path_node other = d->nodes[place];
    d->nodes[place] = d->nodes[cheapest];
    d->nodes[cheapest] = other;
    return true;
}

static void serve(struct dispatcher *d, uint32_t index)
{
    const struct port *port = &d->shop.ports[index];
    d->marks[index] = ++d->search;
    d->nodes[0] = (struct path_node){
        .port = index,
        .free = port->free,
        .load = port->load,
        .resume = ASLEEP,
        .cost = -strain(d, latest_start(&d->shop, port, port->load) - port->free),
    };
    d->node_count = 1;
    d->expanded = 0;
    d->best = (struct ending){.job = NONE, .cost = INFINITY};
    uint32_t seen = 0;
    do
        consider_endings(d, seen++);
    while (worth_looking_on(d, seen) && bring_cheapest_to(d, seen));
    follow_path(d);
}

static void run_open_shop(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    struct dispatcher *d = NEW(work, struct dispatcher, 1);
    shop_create(work, attempt, &d->shop);
    d->draft = draft;
    d->alarms = alarms_create(work, d->shop.port_count);
    d->marks = ZEROED(work, uint32_t, d->shop.port_count);
    d->search = 0;
    d->settings = choose_settings(attempt->seed);
    d->random = attempt->seed;
    d->word_price = attempt->tuning.word_price;
    d->least_gain = 16.0F / (float)attempt->tuning.reach;
    for (uint32_t p = 0; p < d->shop.port_count; p++)
        wake_at(d, p, d->shop.ports[p].free);
    for (struct event event; (event = alarms_first(d->alarms)).time != ASLEEP;) {
        work_poll(work);
        if (event.time > attempt->limit + LARGEST_SHIFT) {
            draft->horizon = GAVE_UP;
            return;
        }
        d->now = event.time;
        /* Paths could undo each other for ever. Without them, every turn finishes a job. */
        if (d->shop.turns.count / 64 > attempt->component->stream_count)
            d->least_gain = INFINITY;
        serve(d, event.id);
    }
    shop_finish(&d->shop, draft);
}

static bool suits(const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    return !component->dependent && !component->multicast;
}

const struct strategy strategy_open_shop = {
    .name = "open-shop",
    .run = run_open_shop,
    .suits = suits,
    .usual = {.word_price = 1, .reach = SHOP_REACH},
    .seeded = true,
};
