/*
 * A column holds each value less the one before, as zigzag LEB128. Like values then lie together
 * and are mostly small and repetitive, which suits deflate.
 */
#include "client/report/packed.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"

enum { MAX_NUMBER_BYTES = 5 };

void column_put(struct packed_column *column, uint32_t value)
{
    if (!ARRAY_RESERVE(column->bytes, column->room, column->size + MAX_NUMBER_BYTES)) {
        column->failed = true;
        return;
    }
    uint32_t change = value - column->previous;
    uint32_t zigzag = change << 1 ^ -(change >> 31);
    for (; zigzag >= 0x80; zigzag >>= 7)
        column->bytes[column->size++] = (uint8_t)(zigzag | 0x80);
    column->bytes[column->size++] = (uint8_t)zigzag;
    column->previous = value;
    column->count++;
}

static uint8_t *move_bytes(uint8_t *to, struct packed_column *column)
{
    if (to && column->size)
        to = mempcpy(to, column->bytes, column->size);
    free(column->bytes);
    return to;
}

void *columns_join(struct packed_column *columns, size_t count, size_t *size, struct error *error)
{
    struct packed_column lengths = {0};
    bool failed = false;
    *size = 0;
    for (size_t i = 0; i < count; i++) {
        column_put(&lengths, columns[i].count);
        failed |= columns[i].failed || lengths.failed;
        *size += columns[i].size;
    }
    *size += lengths.size;
    uint8_t *bytes = failed ? NULL : malloc(*size + 1);
    uint8_t *next = move_bytes(bytes, &lengths);
    for (size_t i = 0; i < count; i++)
        next = move_bytes(next, &columns[i]);
    if (!bytes)
        error_no_memory(error);
    return bytes;
}
