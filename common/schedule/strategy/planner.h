/*
 * Picks each cluster's next piece, for the strategies that keep a cluster's tiles in step.
 *
 * The piece that arrives soonest wins, counting the row words that it costs: one that continues
 * the last one's address with no gap takes one word on each receiver, in place of three.
 */
#ifndef XSCHED_SCHEDULE_STRATEGY_PLANNER_H
#define XSCHED_SCHEDULE_STRATEGY_PLANNER_H

#include "common/schedule/problem/clusters.h"
#include "common/schedule/strategy/chains.h"
#include "common/schedule/strategy/strategy.h"
#include "common/schedule/timing/ports.h"

/* A cluster's way of choosing, which a strategy may vary from one pass to the next. */
struct habit {
    uint64_t seed; /* 0 for no randomness */
    float word_price;
    enum sweep sweep;
};

/* Where a cluster has got to. */
struct front {
    uint32_t *streams; /* those not yet done, ascending */
    uint32_t stream_count;
    uint32_t at;              /* the place among them of the one that it took last */
    int32_t end;              /* S + n of that piece */
    float mean_delay;         /* of that piece */
    struct piece_name sequel; /* the piece that would continue its writes */
    int station;              /* of its source */
    struct habit habit;
    bool begun;
};

/* How much of a stream is sent. */
struct sent {
    uint32_t pieces;
    uint16_t words; /* of the next piece */
    uint32_t run;   /* its last, in the draft */
    int32_t end;    /* S + n of that run */
};

/* Enough of a stream and its next piece to rule most bids out, with no other look-up. */
struct outline {
    struct receiver first, last;
    float mean_delay;
    uint16_t source, lane;                /* the lane that it borrows, or else its own */
    uint32_t first_address, last_address; /* where the piece is written */
    struct piece_name before;             /* the piece that it continues */
    int8_t station;
    bool blocks; /* it is to be put off */
};

struct planner {
    struct work *work;
    const struct attempt *attempt;
    const struct stream *streams;
    struct outline *outlines;
    struct clusters clusters;
    struct chain_link **chains; /* NULL if words cost nothing */
    const float *dislike;       /* by tile: added to the cost of its pieces. May be NULL */

    /* Of one pass. */
    struct draft *draft;
    struct ports ports;
    struct front *fronts; /* by cluster */
    struct sent *sent;    /* by stream */
};

struct offer {
    uint32_t stream;
    struct quote quote;
    float cost; /* in cycles lost by the cluster */
};

struct planner planner_create(struct work *work, const struct attempt *attempt);

/* Starts a pass, from nothing sent. `habits` go by cluster. */
void planner_begin(struct planner *planner, struct draft *draft, const struct habit *habits);
void planner_end(struct planner *planner);

/* Prepares a cluster's first choice, and returns about when its receivers are free. */
int32_t planner_open(struct planner *planner, uint32_t cluster);

struct offer planner_best_offer(struct planner *planner, uint32_t cluster);
struct offer planner_offer_of(struct planner *planner, uint32_t stream);

/* Sends up to `most` items of the offer's piece. True if that finished its stream. */
bool planner_accept(struct planner *planner, struct offer offer, int32_t most);

/* What is left of the stream's next piece. */
static inline struct piece planner_piece(const struct planner *planner, uint32_t stream)
{
    struct sent sent = planner->sent[stream];
    return piece_after(planner->streams[stream].pieces[sent.pieces], sent.words);
}

#endif
