#include "common/job/records.h"

#include <assert.h>

#include "common/base/bytes.h"

/*
 * A file's record has the first bytes of the figures and of each entry, which is all that release
 * 0.1.0 wrote. Then come two words, the sizes of the rest of the figures and of the rest of an
 * entry, and those rests in the same order.
 */
enum {
    FIRST_SOLUTION_SIZE = 96,
    FIRST_FIGURES_SIZE = 32,
    FIRST_ENTRY_SIZE = 40,
    PHASE_COUNT_AT = 4,
    REST_SIZES = 2 * sizeof(uint32_t),

    FIGURES_SIZE = 48,
    ENTRY_SIZE = 108,
};

/* Where a member lies in its record. Bytes that no member has are zero. A list ends with size 0. */
struct stored_member {
    size_t at, size, offset;
};

#define STORED(at, record, member) at, sizeof(((record *)0)->member), offsetof(record, member)

static const struct stored_member solution_members[] = {
    {STORED(0, struct solution, table)},
    {STORED(16, struct solution, cost_ns)},
    {STORED(24, struct solution, horizon)},
    {STORED(28, struct solution, row_words)},
    {STORED(32, struct solution, maximum_row_words)},
    {STORED(36, struct solution, patch_words)},
    {STORED(40, struct solution, first_activity_span)},
    {STORED(48, struct solution, plan.initial_horizon)},
    {STORED(52, struct solution, plan.improvements)},
    {STORED(56, struct solution, plan.endpoint_bound)},
    {STORED(60, struct solution, plan.lower_bound)},
    {STORED(64, struct solution, plan.strategy)},
    {0},
};

static const struct stored_member figure_members[] = {
    {STORED(0, struct job_figures, tile_count)},
    {STORED(PHASE_COUNT_AT, struct job_figures, phase_count)},
    {STORED(8, struct job_figures, estimated_table_bytes)},
    {STORED(16, struct job_figures, unshared_table_bytes)},
    {STORED(24, struct job_figures, table_bytes)},
    {STORED(32, struct job_figures, patched_table_bytes)},
    {STORED(40, struct job_figures, fullest_tile)},
    {0},
};

static const struct stored_member entry_members[] = {
    {STORED(0, struct file_entry, phase)},
    {STORED(16, struct file_entry, id)},
    {STORED(20, struct file_entry, transfers)},
    {STORED(24, struct file_entry, destinations)},
    {STORED(28, struct file_entry, estimated_row_bytes)},
    {STORED(32, struct file_entry, first_equal)},
    {STORED(40, struct file_entry, repeat_iterations)},
    {STORED(44, struct file_entry, label)},
    {0},
};

static void store_members(const struct stored_member *members, const void *from, void *bytes,
                          size_t size)
{
    memset(bytes, 0, size);
    for (const struct stored_member *member = members; member->size; member++) {
        assert(member->at + member->size <= size);
        memcpy((char *)bytes + member->at, (const char *)from + member->offset, member->size);
    }
}

static void load_members(const struct stored_member *members, const void *bytes, size_t size,
                         void *to)
{
    for (const struct stored_member *member = members; member->size; member++)
        if (member->at + member->size <= size)
            memcpy((char *)to + member->offset, (const char *)bytes + member->at, member->size);
}

void solution_store(const struct solution *solution, void *bytes)
{
    store_members(solution_members, solution, bytes, SOLUTION_RECORD_SIZE);
}

bool solution_load(const void *bytes, size_t size, struct solution *solution)
{
    if (size < FIRST_SOLUTION_SIZE)
        return false;
    memset(solution, 0, sizeof *solution);
    load_members(solution_members, bytes, size, solution);
    solution->plan.strategy[STRATEGY_NAME_SIZE - 1] = '\0';
    return true;
}

/* Where the two pieces of the figures, or of an entry, lie in a file's record. */
struct record_pieces {
    size_t first, first_size, rest, rest_size;
};

static size_t first_pieces_size(uint32_t phase_count)
{
    return FIRST_FIGURES_SIZE + (size_t)phase_count * FIRST_ENTRY_SIZE;
}

/* Part 0 is the figures, and the entries follow. */
static struct record_pieces find_pieces(const char *record, size_t size, size_t part)
{
    size_t firsts = first_pieces_size(load_u32(record + PHASE_COUNT_AT));
    uint32_t rests[2] = {0};
    if (size >= firsts + REST_SIZES)
        load_words(record + firsts, rests, 2);
    size_t rest = firsts + REST_SIZES;
    if (part == 0)
        return (struct record_pieces){0, FIRST_FIGURES_SIZE, rest, rests[0]};
    return (struct record_pieces){first_pieces_size((uint32_t)part - 1), FIRST_ENTRY_SIZE,
                                  rest + rests[0] + (part - 1) * rests[1], rests[1]};
}

static void store_part(const struct stored_member *members, const void *from, char *record,
                       size_t part)
{
    char bytes[ENTRY_SIZE];
    struct record_pieces pieces = find_pieces(record, SIZE_MAX, part);
    store_members(members, from, bytes, pieces.first_size + pieces.rest_size);
    memcpy(record + pieces.first, bytes, pieces.first_size);
    memcpy(record + pieces.rest, bytes + pieces.first_size, pieces.rest_size);
}

static void load_part(const struct stored_member *members, const char *record,
                      struct record_pieces pieces, void *to)
{
    char bytes[ENTRY_SIZE];
    size_t room = sizeof bytes - pieces.first_size;
    size_t known = pieces.rest_size < room ? pieces.rest_size : room;
    memcpy(bytes, record + pieces.first, pieces.first_size);
    if (known)
        memcpy(bytes + pieces.first_size, record + pieces.rest, known);
    load_members(members, bytes, pieces.first_size + known, to);
}

size_t file_record_size(uint32_t phase_count)
{
    return FIGURES_SIZE + REST_SIZES + (size_t)phase_count * ENTRY_SIZE;
}

void file_figures_store(const struct job_figures *figures, void *record)
{
    const uint32_t rests[] = {FIGURES_SIZE - FIRST_FIGURES_SIZE, ENTRY_SIZE - FIRST_ENTRY_SIZE};
    store_words((char *)record + PHASE_COUNT_AT, &figures->phase_count, 1);
    store_words((char *)record + first_pieces_size(figures->phase_count), rests, 2);
    store_part(figure_members, figures, record, 0);
}

void file_entry_store(const struct file_entry *entry, uint32_t index, void *record)
{
    store_part(entry_members, entry, record, (size_t)index + 1);
}

bool file_figures_load(const void *record, size_t size, struct job_figures *figures)
{
    if (size < FIRST_FIGURES_SIZE)
        return false;
    uint32_t count = load_u32((const char *)record + PHASE_COUNT_AT);
    if (size < first_pieces_size(count))
        return false;
    struct record_pieces last = find_pieces(record, size, count);
    if (size != first_pieces_size(count) && size < last.rest + last.rest_size)
        return false;
    *figures = (struct job_figures){0};
    load_part(figure_members, record, find_pieces(record, size, 0), figures);
    return true;
}

struct file_entry file_entry_load(const void *record, size_t size, uint32_t index)
{
    struct file_entry entry = {0};
    load_part(entry_members, record, find_pieces(record, size, (size_t)index + 1), &entry);
    entry.label[PHASE_LABEL_SIZE - 1] = '\0';
    return entry;
}
