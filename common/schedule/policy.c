#include "common/schedule/policy.h"

enum class {
    CLASS_DEFAULT,
    CLASS_SINGLE,
    CLASS_UNICAST,
    CLASS_HALF_DUPLEX,
    CLASS_MULTICAST,
    CLASS_ALL
};

#define LIST_OF(reach)      \
    {                       \
        &strategy_list,     \
        {                   \
            0, reach, false \
        }                   \
    }
#define SHOP(price, reach)      \
    {                           \
        &strategy_open_shop,    \
        {                       \
            price, reach, false \
        }                       \
    }
#define FAMILIES(price)       \
    {                         \
        &strategy_families,   \
        {                     \
            price, 256, false \
        }                     \
    }
#define REVERSED(price)      \
    {                        \
        &strategy_families,  \
        {                    \
            price, 256, true \
        }                    \
    }

static const struct recipe recipes[CLASS_ALL][AIMS] =
    {
        [CLASS_DEFAULT] =
            {
                [AIM_FAST] = {1, {LIST_OF(4)}},
                [AIM_DEFAULT] = {2, {LIST_OF(8)}},
                [AIM_MAX] = {32, {LIST_OF(8)}},
                [AIM_SIZE] = {1, {LIST_OF(8)}},
            },
        [CLASS_UNICAST] =
            {
                [AIM_FAST] = {1, {SHOP(1, 16)}},
                [AIM_DEFAULT] = {4, {SHOP(1, 64)}},
                [AIM_MAX] = {200, {SHOP(0.25f, 128)}},
                [AIM_SIZE] = {2, {SHOP(1, 64), SHOP(100, 64)}},
            },
        [CLASS_HALF_DUPLEX] =
            {
                [AIM_FAST] = {2, {SHOP(1, 16), LIST_OF(8)}},
                [AIM_DEFAULT] = {8, {SHOP(1, 64), LIST_OF(8)}},
                [AIM_MAX] = {200, {SHOP(0.25f, 128), LIST_OF(8)}},
                [AIM_SIZE] = {2, {SHOP(1, 64), LIST_OF(8)}},
            },
        [CLASS_MULTICAST] =
            {
                [AIM_FAST] = {3, {REVERSED(8), FAMILIES(0), LIST_OF(8)}},
                [AIM_DEFAULT] = {6,
                                 {REVERSED(16), FAMILIES(16), REVERSED(2), REVERSED(0), FAMILIES(0),
                                  LIST_OF(8)}},
                [AIM_MAX] = {200,
                             {REVERSED(16), FAMILIES(16),
                              REVERSED(2), REVERSED(0), FAMILIES(0), LIST_OF(8)}},
                [AIM_SIZE] = {2, {REVERSED(200), FAMILIES(200)}},
            },
};

static const struct budget budgets[AIMS] = {
    [AIM_FAST] = {0.01f, 0.02f, 2, 100000},
    [AIM_DEFAULT] = {0.001f, 0.01f, 4, 1000000},
    [AIM_MAX] = {0, 0.002f, 100, 50000000},
    [AIM_SIZE] = {0, 1000, 100, 0},
};

static enum class classify(const struct component *component) {
    if (component->dependent || component->stream_count == 1) return CLASS_DEFAULT;
    if (component->multicast) return CLASS_MULTICAST;
    return component->contested ? CLASS_HALF_DUPLEX : CLASS_UNICAST;
}

const struct budget *policy_budget(enum aim aim)
{
    return &budgets[aim];
}

const struct recipe *policy_recipe(const struct component *component, enum aim aim, bool untuned)
{
    return &recipes[untuned ? CLASS_DEFAULT : classify(component)][aim];
}
