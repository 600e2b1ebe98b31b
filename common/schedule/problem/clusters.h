/* A component's streams, grouped by who receives them. */
#ifndef XSCHED_SCHEDULE_PROBLEM_CLUSTERS_H
#define XSCHED_SCHEDULE_PROBLEM_CLUSTERS_H

#include "common/schedule/problem/problem.h"

/* Streams with the same receivers, but for each one's own source or its pair. */
struct cluster {
    uint32_t *streams; /* within the component, in list order */
    uint32_t stream_count;
    uint32_t size;   /* the most receivers of any stream */
    uint32_t family; /* the clusters of one family share no receiver */
    int64_t items;
};

struct clusters {
    struct cluster *items;
    uint32_t count, family_count;
    uint32_t *of_stream;
};

/* Fillers get clusters of their own. */
struct clusters find_clusters(struct work *work, const struct component *component);

/* Gives the widest and busiest clusters the first families. */
void colour_clusters(struct work *work, const struct component *component, uint32_t tile_count,
                     struct clusters *clusters);

#endif
