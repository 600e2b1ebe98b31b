/*
 * The list strategy: of the streams that can start soonest, send the most urgent, whole.
 *
 * A stream that cannot start waits in the queue of whatever holds it back, and is looked at again
 * only when that falls free. It may change queues a limited number of times, and is then sent
 * regardless, which keeps the time linear and stops a wide multicast from starving.
 */
#include "common/base/heap.h"
#include "common/base/random.h"
#include "common/schedule/problem/ports.h"
#include "common/schedule/strategy/strategy.h"

enum hold { HOLD_SENDER, HOLD_RECEIVER, HOLD_READING, HOLD_WRITING, HOLDS };

enum { MOST_REACH = 64, ASLEEP = INT32_MAX };

struct item {
    int64_t urgency;
    uint32_t left, right; /* in its queue, a skew heap */
    uint32_t leaders;     /* not yet sent */
    uint32_t moves;
};

struct queue {
    uint32_t top;
    int32_t wake;
};

struct list {
    struct work *work;
    const struct attempt *attempt;
    const struct stream *streams;
    struct draft *draft;
    struct ports ports;
    struct item *items;
    struct queue *queues; /* HOLDS for each tile */
    struct heap wakes;
};

struct wait {
    int32_t start;
    uint32_t queue;
};

static uint32_t merge(struct item *items, uint32_t a, uint32_t b)
{
    uint32_t root, *link = &root;
    while (a != NONE && b != NONE) {
        uint32_t top = items[a].urgency >= items[b].urgency ? a : b;
        b = top == a ? b : a;
        *link = top;
        a = items[top].right;
        items[top].right = items[top].left;
        link = &items[top].left;
    }
    *link = a != NONE ? a : b;
    return root;
}

static void hold_by(struct wait *wait, int32_t start, uint32_t tile, enum hold hold)
{
    if (start > wait->start)
        *wait = (struct wait){start, tile * HOLDS + hold};
}

static struct wait find_wait(struct list *list, uint32_t index)
{
    const struct ports *ports = &list->ports;
    const struct stream *stream = &list->streams[index];
    struct wait wait = {-1, 0};
    hold_by(&wait, start_by_sender(ports, stream), stream->source, HOLD_SENDER);
    hold_by(&wait, start_by_reading(ports, stream, stream->pieces), stream->source, HOLD_READING);
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        const struct receiver *receiver = &stream->receivers[r];
        hold_by(&wait, start_by_receiver(ports, receiver), receiver->tile, HOLD_RECEIVER);
        hold_by(&wait, start_by_writing(ports, stream->pieces, receiver), receiver->tile,
                HOLD_WRITING);
    }
    list->draft->steps += stream->receiver_count + 4U;
    return wait;
}

static void wake_at(struct list *list, uint32_t queue, int32_t time)
{
    if (time < list->queues[queue].wake) {
        list->queues[queue].wake = time;
        heap_push(list->work, &list->wakes, time, queue);
    }
}

static void enqueue(struct list *list, uint32_t index, struct wait wait)
{
    list->items[index].left = list->items[index].right = NONE;
    list->queues[wait.queue].top = merge(list->items, list->queues[wait.queue].top, index);
    wake_at(list, wait.queue, wait.start);
}

static uint32_t dequeue(struct list *list, struct queue *queue)
{
    uint32_t index = queue->top;
    queue->top = merge(list->items, list->items[index].left, list->items[index].right);
    return index;
}

/* The edges from a stream to those that must follow it. */
struct edges {
    const uint32_t *next, *end;
};

static struct edges edges_of(const struct list *list, const struct stream *stream)
{
    const struct shape *shape = list->ports.shape;
    if (!stream->dependent)
        return (struct edges){0};
    const uint32_t *starts = &shape->follower_starts[stream->pieces->transfer];
    return (struct edges){&shape->followers[starts[0]], &shape->followers[starts[1]]};
}

static uint32_t follower_at(const struct list *list, const uint32_t *edge)
{
    const struct problem *problem = list->attempt->problem;
    return (uint32_t)(&problem->streams.items[problem->stream_of[*edge]] - list->streams);
}

static void send_stream(struct list *list, uint32_t index)
{
    const struct stream *stream = &list->streams[index];
    for (uint32_t i = 0; i < stream->piece_count && list->ports.horizon <= MAX_HORIZON; i++)
        ports_commit(&list->ports, stream, &stream->pieces[i],
                     ports_earliest(&list->ports, stream, &stream->pieces[i]));
    list->draft->steps += stream->piece_count * (stream->receiver_count + 2ULL);
    draft_add(list->work, list->draft, index, stream->items);
    for (struct edges edges = edges_of(list, stream); edges.next != edges.end; edges.next++) {
        uint32_t follower = follower_at(list, edges.next);
        if (!--list->items[follower].leaders)
            enqueue(list, follower, find_wait(list, follower));
    }
}

/* Looks at a queue's most urgent streams, and sends the first that is ready, if any is. */
static void serve(struct list *list, uint32_t queue_index, int32_t now)
{
    struct queue *queue = &list->queues[queue_index];
    uint32_t staying[MOST_REACH], count = 0, reach = list->attempt->tuning.reach;
    int32_t soonest = ASLEEP;
    queue->wake = INT32_MIN; /* it is awake */
    while (queue->top != NONE && count < min_u32(reach, MOST_REACH)) {
        uint32_t index = dequeue(list, queue);
        struct wait wait = find_wait(list, index);
        if (wait.start <= now + PATIENCE ||
            (wait.queue != queue_index && ++list->items[index].moves > MOST_MOVES)) {
            send_stream(list, index);
            soonest = now;
            break;
        }
        if (wait.queue == queue_index) {
            staying[count++] = index;
            soonest = min_i32(soonest, wait.start);
        } else {
            enqueue(list, index, wait);
        }
    }
    while (count)
        enqueue(list, staying[--count], (struct wait){now, queue_index});
    queue->wake = ASLEEP;
    if (queue->top != NONE)
        wake_at(list, queue_index, soonest);
}

/* The load of the busiest port that each stream needs. */
static void weigh_ports(struct list *list)
{
    const struct component *component = list->attempt->component;
    int64_t *loads = NEW(list->work, int64_t, 2 * list->ports.shape->phase->tile_count);
    for (uint32_t t = 0; t < component->tile_count; t++)
        loads[2 * component->tiles[t]] = loads[2 * component->tiles[t] + 1] = 0;
    const struct stream *end = list->streams + component->stream_count;
    for (const struct stream *stream = list->streams; stream < end; stream++) {
        loads[2 * stream->source] += stream->items;
        for (uint32_t r = 0; r < stream->receiver_count; r++)
            loads[2 * stream->receivers[r].tile + 1] += stream->items;
    }
    for (const struct stream *stream = list->streams; stream < end; stream++) {
        int64_t load = loads[2 * stream->source];
        for (uint32_t r = 0; r < stream->receiver_count; r++)
            load = max_i64(load, loads[2 * stream->receivers[r].tile + 1]);
        list->items[stream - list->streams].urgency += load / 4;
    }
}

/* Urgency is the longest chain that a stream starts, and a share of its ports' load. */
static void rank_streams(struct list *list)
{
    uint32_t count = list->attempt->component->stream_count;
    for (uint32_t s = count; s--;) {
        const struct stream *stream = &list->streams[s];
        int64_t chain = 0;
        for (struct edges edges = edges_of(list, stream); edges.next != edges.end; edges.next++) {
            struct item *follower = &list->items[follower_at(list, edges.next)];
            chain = max_i64(chain, follower->urgency);
            follower->leaders++;
        }
        list->items[s].urgency = chain + stream->items + stream->tail;
    }
    weigh_ports(list);
    uint64_t random = list->attempt->seed;
    for (uint32_t s = 0; list->attempt->seed && s < count; s++)
        list->items[s].urgency += random_below(&random, (uint32_t)list->attempt->target / 8 + 1);
}

static void run_list(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    const struct component *component = attempt->component;
    const struct shape *shape = attempt->problem->shape;
    struct list list = {
        .work = work,
        .attempt = attempt,
        .streams = component->streams,
        .draft = draft,
        .ports = ports_for_component(work, shape, component),
        .items = ZEROED(work, struct item, component->stream_count),
        .queues = NEW(work, struct queue, HOLDS * shape->phase->tile_count),
    };
    for (uint32_t i = 0; i < HOLDS * component->tile_count; i++)
        list.queues[HOLDS * component->tiles[i / HOLDS] + i % HOLDS] = (struct queue){NONE, ASLEEP};
    rank_streams(&list);
    for (uint32_t s = 0; s < component->stream_count; s++)
        if (!list.items[s].leaders)
            enqueue(&list, s, find_wait(&list, s));
    for (struct event wake; list.ports.horizon <= MAX_HORIZON && heap_pop(&list.wakes, &wake);) {
        work_poll(work);
        if (wake.time == list.queues[wake.id].wake)
            serve(&list, wake.id, wake.time);
    }
    draft->horizon = list.ports.horizon;
    draft->words = list.ports.words;
}

const struct strategy strategy_list = {"list", run_list};
