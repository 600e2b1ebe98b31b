/*
 * A unicast component as an open shop: streams are jobs, and each needs two machines at once, a
 * sending port and a receiving one. This is the shop's state; open_shop.c makes the decisions.
 *
 * Each port has its own clock, shifted by its tile's place so that a message starts at nearly the
 * same time on both of its ports. What is left of the route is the job's skew.
 */
#ifndef XSCHED_SCHEDULE_STRATEGY_SHOP_H
#define XSCHED_SCHEDULE_STRATEGY_SHOP_H

#include "common/base/util.h"
#include "common/schedule/strategy/strategy.h"

enum side { SENDING, RECEIVING };

/* A job as one of its ports sees it. */
struct shop_link {
    uint32_t job;
    uint16_t other; /* port */
    int16_t skew;   /* its start on the other port, minus its start on this one */
};

struct shop_job {
    int32_t left; /* items that no turn has yet */
    uint16_t ports[2];
    int16_t skew; /* from the sending port */
    bool contested[2];
    uint32_t links[2]; /* its place among each port's, while it has items left */
    uint32_t piece;    /* a finger into the stream, and the items before it */
    int32_t piece_at;
    uint32_t first_address, next_address; /* where its writes start and stop */
};

/* A stretch of one job. Only a turn that is the last on both of its ports can be cut. */
struct turn {
    uint32_t job;
    int32_t items;
    int32_t start[2];
    int32_t was_free[2], was_blocked[2]; /* to undo it */
    uint32_t was_address;
};

struct port {
    int32_t free;
    int32_t blocked;  /* R7: the tile's other port holds a contested element until then */
    int32_t load;     /* items still to do */
    int32_t shared;   /* R7: those of them that take turns with the other port's */
    int32_t deadline; /* done by then, it does not lengthen the phase */
    uint32_t turn;    /* the last, or NONE once it is past cutting */
    uint32_t next_address;
    uint32_t link_count;
    struct shop_link *links;
    uint16_t twin; /* the tile's other port, or this one if they are not tied */
    int16_t shift; /* this clock minus the tile's, in S or X */
    uint8_t side, lag;
};

struct shop {
    struct work *work;
    const struct attempt *attempt;
    struct port *ports;
    uint32_t port_count;
    struct shop_job *jobs;
    bool contested; /* some job is */
    LIST(struct turn) turns;
};

void shop_create(struct work *work, const struct attempt *attempt, struct shop *shop);

/* The earliest start, on this port's clock, that the port itself allows the job. */
static inline int32_t shop_ready(const struct port *port, const struct shop_job *job, int32_t free)
{
    return job->contested[port->side] ? max_i32(free, port->blocked) : free;
}

/* Starts all that is left of a job, as soon as both ports allow. */
const struct turn *shop_start(struct shop *shop, uint32_t index);

/* The nearest length to `items` at which a turn can be cut cleanly. */
int32_t shop_clean_cut(struct shop *shop, const struct turn *turn, int32_t items);

/* Shortens a turn, or with 0 items undoes it. */
void shop_cut(struct shop *shop, struct turn *turn, int32_t items);

void shop_finish(const struct shop *shop, struct draft *draft);

#endif
