/* Transfers into the open phase, from a column for each field. */
#include "client/library/internal.h"

struct list_part {
    size_t first, end;
};

/* Transfer `index`'s part of a list, which must lie inside it. */
static bool find_part(const uint32_t *starts, size_t index, size_t length, struct list_part *part)
{
    part->first = starts ? starts[index] : index;
    part->end = starts ? starts[index + 1] : index + 1;
    return part->first <= part->end && part->end <= length;
}

static bool add_from_columns(xsched_job *job, const xsched_columns *columns, size_t index)
{
    struct list_part from, to;
    if (!find_part(columns->source_address_starts, index, columns->source_address_count, &from))
        return refuse_transfer(job, "its source addresses are not within their column");
    if (!find_part(columns->destination_starts, index, columns->destination_count, &to))
        return refuse_transfer(job, "its destinations are not within their columns");
    uint32_t width = columns->widths ? columns->widths[index] : XSCHED_WORD32;
    if (!prepare_transfer(job, width, to.end - to.first))
        return false;
    for (size_t i = to.first; i < to.end; i++)
        job->destinations[i - to.first] =
            (struct destination){columns->destination_tiles[i], columns->destination_addresses[i]};
    struct transfer_spec spec = {.source = columns->sources[index],
                                 .words = columns->words[index],
                                 .paired = width == XSCHED_PAIRED64,
                                 .source_count = from.end - from.first,
                                 .destination_count = to.end - to.first,
                                 .source_addresses = columns->source_addresses + from.first,
                                 .destinations = job->destinations};
    return phase_builder_add(&job->builder, &spec, &job->error);
}

/* A transfer's only entry in a list, if it has just one. */
static bool find_single(const uint32_t *starts, size_t index, size_t length, size_t *entry)
{
    struct list_part part;
    bool inside = find_part(starts, index, length, &part);
    *entry = part.first;
    return inside && part.end - part.first == 1;
}

static bool add_if_unicast_column(struct unicast_cursor *cursor, const xsched_columns *columns,
                                  size_t index)
{
    size_t from, to;
    if ((columns->widths && columns->widths[index] != XSCHED_WORD32) ||
        !find_single(columns->source_address_starts, index, columns->source_address_count, &from) ||
        !find_single(columns->destination_starts, index, columns->destination_count, &to))
        return false;
    struct destination receiver = {columns->destination_tiles[to],
                                   columns->destination_addresses[to]};
    return unicast_add(cursor, (struct unicast){.source = columns->sources[index],
                                                .source_address = columns->source_addresses[from],
                                                .words = columns->words[index],
                                                .to = receiver});
}

/* The commonest kind has a quicker way in. Returns how many transfers from `first` on took it. */
static size_t add_unicast_columns(struct phase_builder *builder, xsched_columns columns,
                                  size_t first)
{
    struct unicast_cursor cursor = phase_builder_open_unicasts(builder, columns.count - first);
    while (cursor.count < cursor.room &&
           add_if_unicast_column(&cursor, &columns, first + cursor.count))
        continue;
    phase_builder_close_unicasts(builder, cursor);
    return cursor.count;
}

/* Entries that no transfer takes mean that the starts were forgotten, or belong to other lists. */
static bool check_length(const uint32_t *starts, size_t count, size_t length, const char *things,
                         struct error *error)
{
    size_t taken = starts ? starts[count] : count;
    return taken == length ||
           error_set(error, ERROR_INPUT, "the columns hold %zu %s, but their transfers take %zu",
                     length, things, taken);
}

static bool check_columns(const xsched_columns *columns, struct error *error)
{
    if (!columns)
        return error_set(error, ERROR_INPUT, "the columns are NULL");
    size_t count = columns->count;
    if (count > 0 && !(columns->sources && columns->words && columns->source_addresses &&
                       columns->destination_tiles && columns->destination_addresses))
        return error_set(error, ERROR_INPUT, "a column is NULL");
    return check_length(columns->source_address_starts, count, columns->source_address_count,
                        "source addresses", error) &&
           check_length(columns->destination_starts, count, columns->destination_count,
                        "destinations", error);
}

xsched_status xsched_job_add_columns(xsched_job *job, const xsched_columns *columns)
{
    xsched_status status = check_adding(job);
    if (status != XSCHED_OK)
        return status;
    if (!check_columns(columns, &job->error))
        return conclude_adding(job, false);
    phase_builder_reserve(&job->builder, columns->count);
    bool added = true;
    for (size_t i = 0; added && i < columns->count; i++) {
        i += add_unicast_columns(&job->builder, *columns, i);
        added = i == columns->count || add_from_columns(job, columns, i);
    }
    return conclude_adding(job, added);
}
