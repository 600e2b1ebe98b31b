/* A snapshot's "phase_labels". They only adorn reports, so one of any other form is skipped. */
#ifndef XSCHED_SNAPSHOT_LABELS_H
#define XSCHED_SNAPSHOT_LABELS_H

#include "common/json/scan.h"

/* A zeroed one is empty. */
struct phase_labels {
    struct phase_label *items;
    size_t count, room;
};

/* A walk's step: reads the value of `key`. Labels beyond the first `limit` are skipped. */
bool labels_scan(struct phase_labels *labels, struct scan *scan, const char *key, uint64_t limit);

/* Once they are sorted: a phase's first label, or "". */
void labels_sort(struct phase_labels *labels);
const char *labels_find(const struct phase_labels *labels, uint32_t id);

size_t labels_memory(const struct phase_labels *labels);
void labels_clear(struct phase_labels *labels);

#endif
