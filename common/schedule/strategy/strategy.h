/*
 * A strategy orders one component's streams. It need not think of R5 or R6, and its times are
 * only an estimate: placement takes the order, and works out the exact cycles.
 */
#ifndef XSCHED_SCHEDULE_STRATEGY_STRATEGY_H
#define XSCHED_SCHEDULE_STRATEGY_STRATEGY_H

#include "common/schedule/problem/problem.h"

/* The next `items` of a stream, sent back to back. */
struct run {
    uint32_t stream; /* within the component */
    int32_t items;
};

/* A strategy's answer. Each stream's runs add up to its items. */
struct draft {
    LIST(struct run) runs;
    int32_t horizon;  /* past MAX_HORIZON, the strategy gave up and the runs are incomplete */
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
    bool reversed; /* families: take them in the opposite order */
};

struct attempt {
    const struct problem *problem;
    const struct component *component;
    const struct ports *after; /* open shop: what has gone before, or NULL */
    struct tuning tuning;
    int32_t target;      /* a horizon that need not be beaten */
    int32_t good_enough; /* and one that is not worth further passes */
    bool keep_transfers;
    uint64_t seed; /* 0 for the plain run; any other varies the choices */
};

struct strategy {
    const char *name;
    void (*run)(struct work *work, const struct attempt *attempt, struct draft *draft);
};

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
