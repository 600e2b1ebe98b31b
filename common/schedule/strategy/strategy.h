/*
 * A strategy drafts one component, in one of two ways. It may give an order of runs, timed with
 * ports.h: it need not think of R5 or R6, and placement works out the exact cycles. Or it may give
 * bookings, timed with timetable.h, which can use any gap and split a multicast by receivers.
 */
#ifndef XSCHED_SCHEDULE_STRATEGY_STRATEGY_H
#define XSCHED_SCHEDULE_STRATEGY_STRATEGY_H

#include "common/schedule/problem/problem.h"

/* The next `items` of a stream, sent back to back. */
struct run {
    uint32_t stream; /* within the component */
    int32_t items;
};

/* A message with its exact start. */
struct booking {
    uint32_t stream; /* within the component */
    struct piece piece;
    int32_t start;
    uint32_t first_receiver; /* among the draft's, or NONE if it goes to all of the stream's */
    uint16_t receiver_count;
};

enum { GAVE_UP = INT32_MAX };

/* A strategy's answer: either runs or bookings, which send all of each stream. */
struct draft {
    LIST(struct run) runs;
    LIST(struct booking) bookings; /* leaders before their followers */
    LIST(struct receiver) receivers;
    int32_t horizon;  /* past the attempt's limit, the strategy gave up and the rest is void */
    int32_t lateness; /* set by the search: what placement has added to this component so far */
    int64_t words;
    uint64_t steps; /* the work done, in about as many streams or receivers looked at */
};

/*
 * Moving to a source in another column leaves a gap on the receivers to one side. Going across the
 * chip once, in the right direction, puts all of those gaps where there is time to spare.
 */
enum sweep { SWEEP_NONE, SWEEP_UP, SWEEP_DOWN, SWEEPS };

/* What the policy table can set. A strategy ignores what means nothing to it. */
struct tuning {
    float word_price; /* the idle cycles, on a port with none to spare, that a row word is worth */
    uint16_t reach;   /* how many alternatives to weigh for each decision */
    uint16_t retries; /* families: further passes, in which the late clusters choose otherwise */
    enum sweep sweep;
    bool blockers_last; /* families: defer the streams that make the next sender wait (R7) */
    bool reversed;      /* families: take them in the opposite order */
};

struct attempt {
    const struct problem *problem;
    const struct component *component;
    const struct ports *after; /* open shop: what has gone before, or NULL */
    struct tuning tuning;
    int32_t target;      /* a horizon that need not be beaten */
    int32_t good_enough; /* and one that is not worth further passes */
    int32_t limit;       /* and one past which it may as well give up */
    bool keep_transfers;
    uint64_t seed; /* 0 for the plain run; any other varies the choices */
};

struct strategy {
    const char *name;
    void (*run)(struct work *work, const struct attempt *attempt, struct draft *draft);
    bool (*suits)(const struct attempt *attempt); /* NULL if it can take any component */
    struct tuning usual;                          /* where no recipe says otherwise */
    bool seeded;                                  /* its choices vary with the seed */
};

extern const struct strategy *const all_strategies[]; /* ends with NULL */

#define STRATEGY(id) extern const struct strategy strategy_##id;
#include "common/schedule/strategy/strategies.def"
#undef STRATEGY

static inline void draft_add(struct work *work, struct draft *draft, uint32_t stream, int32_t items)
{
    if (draft->runs.count && draft->runs.items[draft->runs.count - 1].stream == stream)
        draft->runs.items[draft->runs.count - 1].items += items;
    else
        *APPEND(work, draft->runs) = (struct run){stream, items};
}

#endif
