#include "common/snapshot/labels.h"

#include <stdlib.h>

#include "common/base/array.h"
#include "common/json/walk.h"
#include "common/snapshot/reader.h"

struct phase_label {
    uint64_t key; /* the phase's id, then the label's place in the file */
    char text[SNAPSHOT_LABEL_SIZE];
};

bool labels_scan(struct phase_labels *labels, struct scan *scan, const char *key, uint64_t limit)
{
    char *end;
    unsigned long long id = strtoull(key, &end, 10);
    bool is_id = scan_is_digit(*key) && !*end && id <= UINT32_MAX;
    if (!is_id || scan_peek(scan) != '"' || labels->count >= limit)
        return walk_skip(scan);
    struct phase_label label = {.key = id << 32 | (uint32_t)labels->count};
    if (!scan_text(scan, NULL, label.text, sizeof label.text))
        return false;
    if (!ARRAY_RESERVE(labels->items, labels->room, labels->count + 1))
        return error_no_memory(scan->error);
    labels->items[labels->count++] = label;
    return true;
}

static int compare_labels(const void *left, const void *right)
{
    const struct phase_label *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

void labels_sort(struct phase_labels *labels)
{
    if (labels->count)
        qsort(labels->items, labels->count, sizeof *labels->items, compare_labels);
}

const char *labels_find(const struct phase_labels *labels, uint32_t id)
{
    size_t low = 0, high = labels->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (labels->items[middle].key >> 32 < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < labels->count && labels->items[low].key >> 32 == id ? labels->items[low].text : "";
}

size_t labels_memory(const struct phase_labels *labels)
{
    return labels->count * sizeof *labels->items;
}

void labels_clear(struct phase_labels *labels)
{
    free(labels->items);
    *labels = (struct phase_labels){0};
}
