#include "common/verify/spread.h"

#include "common/base/util.h"

enum { MAX_RANGES = 32, MIN_RANGE_WORDS = 16384 };

struct ranges {
    const struct runner *runner;
    range_check *check;
    void *context;
    uint32_t count;
    uint32_t bounds[MAX_RANGES + 1];
    bool passed[MAX_RANGES];
    struct error *errors;
};

static void check_range(void *argument, size_t index)
{
    struct ranges *ranges = argument;
    struct error *error = &ranges->errors[index];
    ranges->passed[index] = runner_cancelled(ranges->runner)
                                ? error_cancelled(error)
                                : ranges->check(ranges->context, ranges->bounds[index],
                                                ranges->bounds[index + 1], error);
}

static bool check_ranges(struct ranges ranges, struct error *error)
{
    struct error errors[MAX_RANGES];
    ranges.errors = errors;
    runner_for_each(ranges.runner, ranges.count, check_range, &ranges);
    for (uint32_t i = 0; i < ranges.count; i++) {
        if (!ranges.passed[i]) {
            *error = errors[i];
            return false;
        }
    }
    return true;
}

bool spread_tiles(const struct row_table *table, const struct runner *runner, range_check *check,
                  void *context, struct error *error)
{
    struct ranges ranges = {.runner = runner, .check = check, .context = context};
    uint32_t words = table->row_starts[table->tile_count];
    uint32_t share = max_u32(words / MAX_RANGES + 1, MIN_RANGE_WORDS);
    for (uint32_t tile = 2; words > share && tile < table->tile_count; tile += 2)
        if (table->row_starts[tile] - table->row_starts[ranges.bounds[ranges.count]] >= share)
            ranges.bounds[++ranges.count] = tile;
    ranges.bounds[++ranges.count] = table->tile_count;
    return check_ranges(ranges, error);
}
