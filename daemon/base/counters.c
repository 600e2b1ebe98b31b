#include "daemon/base/counters.h"

#include "proto/fields.h"

static const char *const keys[] = {
#define COUNTER(name, key, metric, help) key,
#include "proto/counters.def"
#undef COUNTER
};

json_t *counters_write(json_t *object, const struct counters *counters)
{
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        object = object_with(object, keys[i], json_integer((json_int_t)counters->values[i]));
    return object;
}

void counters_read(struct counters *counters, const json_t *object)
{
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        json_int_t value = json_integer_value(json_object_get(object, keys[i]));
        counters->values[i] = value > 0 ? (uint64_t)value : 0;
    }
}
