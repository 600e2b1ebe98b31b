/* The policy table. `--untuned` gives every class the default entry, to measure the others by. */
#include "common/schedule/search/policy.h"

enum component_class {
    CLASS_DEFAULT,
    CLASS_ONE_STREAM,
    CLASS_SMALL_UNICAST,
    CLASS_UNICAST,
    CLASS_HALF_DUPLEX_UNICAST,
    CLASS_MULTICAST,
    CLASS_HALF_DUPLEX_MULTICAST,
    CLASS_MIXED,
    CLASSES,
};

static enum component_class classify(const struct component *component)
{
    if (component->dependent)
        return CLASS_DEFAULT;
    if (component->stream_count == 1)
        return CLASS_ONE_STREAM;
    if (component->multicast && component->unicast_count > component->tile_count / 2)
        return CLASS_MIXED;
    if (component->multicast)
        return component->contested ? CLASS_HALF_DUPLEX_MULTICAST : CLASS_MULTICAST;
    if (component->contested)
        return CLASS_HALF_DUPLEX_UNICAST;
    /* A few streams of many messages each are often interleaved, which the open shop cannot see. */
    bool small = component->stream_count <= SMALL_STREAMS &&
                 component->receive_count >= MANY_MESSAGES * component->stream_count;
    return small ? CLASS_SMALL_UNICAST : CLASS_UNICAST;
}

// clang-format off
#define LIST_ORDER           {&strategy_list, {.reach = 0}}
#define FIRST_FIT            {&strategy_first_fit, {.reach = 0}}
#define SHOP(price, reach_)  {&strategy_open_shop, {.word_price = (price), .reach = (reach_)}}
#define PLANNED(id, price, ...) {&strategy_##id, {.word_price = (price), .reach = PLANNER_REACH, __VA_ARGS__}}
#define STAGGER(price)       PLANNED(stagger, price,)
#define MIXED(...)           PLANNED(mixed, __VA_ARGS__)
#define WIDE_FIRST(price, ...) PLANNED(families, price, .reversed = false, __VA_ARGS__)
#define WIDE_LAST(price, ...)  PLANNED(families, price, .reversed = true, __VA_ARGS__)
#define UP                   .sweep = SWEEP_UP
#define DOWN                 .sweep = SWEEP_DOWN

static const struct recipe recipes[CLASSES][AIMS] = {
    [CLASS_DEFAULT] = {
        [AIM_FAST]    = {1,   {FIRST_FIT}},
        [AIM_DEFAULT] = {2,   {FIRST_FIT}},
        [AIM_MAX]     = {32,  {FIRST_FIT}},
        [AIM_SIZE]    = {2,   {LIST_ORDER, FIRST_FIT}},
    },
    [CLASS_ONE_STREAM] = {
        [AIM_FAST]    = {1,   {LIST_ORDER}},
        [AIM_DEFAULT] = {1,   {LIST_ORDER}},
        [AIM_MAX]     = {1,   {LIST_ORDER}},
        [AIM_SIZE]    = {1,   {LIST_ORDER}},
    },
    [CLASS_SMALL_UNICAST] = {
        [AIM_FAST]    = {3,   {SHOP(1, 4)}},
        [AIM_DEFAULT] = {6,   {WIDE_FIRST(64,), SHOP(1, 8), SHOP(0.5F, 16)}},
        [AIM_MAX]     = {400, {WIDE_FIRST(64,), SHOP(1, 8), SHOP(0.5F, 16), SHOP(0.25F, 32)}},
        [AIM_SIZE]    = {2,   {SHOP(1, 8), WIDE_FIRST(8192,)}},
    },
    [CLASS_UNICAST] = {
        [AIM_FAST]    = {3,   {SHOP(1, 4)}},
        [AIM_DEFAULT] = {6,   {SHOP(1, 8), SHOP(0.5F, 16)}},
        [AIM_MAX]     = {400, {SHOP(1, 8), SHOP(0.5F, 16), SHOP(0.25F, 32), SHOP(0.25F, 8)}},
        [AIM_SIZE]    = {3,   {SHOP(1, 8), SHOP(16, 2), WIDE_FIRST(8192,)}},
    },
    [CLASS_HALF_DUPLEX_UNICAST] = {
        [AIM_FAST]    = {3,   {SHOP(1, 4)}},
        [AIM_DEFAULT] = {12,  {SHOP(1, 8), SHOP(0.5F, 16)}},
        [AIM_MAX]     = {999, {SHOP(1, 8), SHOP(0.5F, 16), SHOP(0.25F, 32)}},
        [AIM_SIZE]    = {3,   {SHOP(1, 8), SHOP(16, 2), WIDE_FIRST(8192,)}},
    },
    [CLASS_MULTICAST] = {
        [AIM_FAST]    = {2,   {WIDE_LAST(2,), WIDE_FIRST(0, UP)}},
        [AIM_DEFAULT] = {4,   {WIDE_LAST(2,), WIDE_LAST(2, UP), WIDE_LAST(2, DOWN),
                               WIDE_FIRST(1, .retries = 3)}},
        [AIM_MAX]     = {64,  {WIDE_LAST(2,), WIDE_LAST(0, UP), WIDE_LAST(0, DOWN),
                               WIDE_LAST(2, .retries = 15), WIDE_FIRST(1, .retries = 15)}},
        [AIM_SIZE]    = {4,   {WIDE_LAST(2,), WIDE_FIRST(16,), WIDE_LAST(256,), WIDE_FIRST(8192,)}},
    },
    [CLASS_HALF_DUPLEX_MULTICAST] = {
        [AIM_FAST]    = {3,   {WIDE_LAST(2,), WIDE_FIRST(2, UP), STAGGER(0)}},
        [AIM_DEFAULT] = {5,   {WIDE_LAST(2,), WIDE_LAST(4,), WIDE_FIRST(2, .retries = 3),
                               WIDE_LAST(2, DOWN), WIDE_LAST(2, UP, .blockers_last = true)}},
        [AIM_MAX]     = {64,  {WIDE_LAST(2,), WIDE_LAST(0, UP), WIDE_LAST(0, DOWN), STAGGER(0),
                               WIDE_LAST(2, .retries = 15), WIDE_FIRST(1, .retries = 15)}},
        [AIM_SIZE]    = {4,   {WIDE_LAST(2,), WIDE_FIRST(16,), WIDE_LAST(256,), WIDE_FIRST(8192,)}},
    },
    [CLASS_MIXED] = {
        [AIM_FAST]    = {2,   {MIXED(2,), WIDE_LAST(2,)}},
        [AIM_DEFAULT] = {4,   {MIXED(2,), MIXED(1, UP), WIDE_LAST(2,), MIXED(1, .reversed = true)}},
        [AIM_MAX]     = {64,  {MIXED(2,), WIDE_LAST(2,), MIXED(0.5F, UP), STAGGER(0),
                               MIXED(1, .reversed = true), WIDE_FIRST(1, .retries = 7)}},
        [AIM_SIZE]    = {3,   {MIXED(2,), MIXED(64,), WIDE_FIRST(8192,)}},
    },
};

static const struct budget budgets[AIMS] = {
    /*               near_enough  far     when large  tries  word_weight  passes  steps     revisions  placing */
    [AIM_FAST]    = {0.015F,      0.25F,  0.25F,      1,     0.02F,       1,      1000000,  0,         0},
    [AIM_DEFAULT] = {0.002F,      0.015F, 0.05F,      16,    0.01F,       2,      3000000,  2,         30000},
    [AIM_MAX]     = {0,           0,      0,          24,    0,           40,     20000000, 48,        20000000},
    [AIM_SIZE]    = {0,           0,      0,          1,     10,          0,      0,        0,         0},
};
// clang-format on

bool policy_has(const struct recipe *recipe, const struct strategy *strategy)
{
    for (uint32_t i = 0; i < MOST_CANDIDATES; i++)
        if (recipe->candidates[i].strategy == strategy)
            return true;
    return false;
}

const struct budget *policy_budget(enum aim aim)
{
    return &budgets[aim];
}

const struct recipe *policy_recipe(const struct component *component, enum aim aim, bool untuned)
{
    return &recipes[untuned ? CLASS_DEFAULT : classify(component)][aim];
}
