#include "common/schedule/strategy/strategy.h"

const struct strategy *const all_strategies[] = {
#define STRATEGY(id) &strategy_##id,
#include "common/schedule/strategy/strategies.def"
#undef STRATEGY
    NULL,
};
