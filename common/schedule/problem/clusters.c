#include "common/schedule/problem/clusters.h"

#include <string.h>

#include "common/base/random.h"
#include "common/base/util.h"

/* A set of tiles is known by the sum of their marks. A collision would only merge two clusters. */
static uint64_t tile_mark(uint32_t tile)
{
    return random_mix(tile + 1U);
}

struct set {
    uint64_t mark;
    uint32_t cluster;
    uint16_t source;   /* of the first stream that might belong to it */
    bool used, shared; /* shared: streams of several sources might */
};

struct sets {
    struct set *slots;
    size_t mask;
};

static struct set *find_set(const struct sets *sets, uint64_t mark, uint32_t source)
{
    size_t at = mark & sets->mask;
    while (sets->slots[at].used && sets->slots[at].mark != mark)
        at = (at + 1) & sets->mask;
    struct set *set = &sets->slots[at];
    if (!set->used)
        *set = (struct set){mark, NONE, (uint16_t)source, true, false};
    set->shared |= set->source != source;
    return set;
}

/* The sets that a stream might belong to. */
struct choice {
    struct set *exact, *with_source;
};

static struct choice choose_sets(const struct sets *sets, const struct stream *stream)
{
    uint64_t mark = stream->filler;
    bool loopback = false;
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        mark += tile_mark(stream->receivers[r].tile);
        loopback |= stream->receivers[r].tile == stream->source;
    }
    struct choice choice = {find_set(sets, mark, stream->source), NULL};
    mark +=
        tile_mark(stream->source) + (stream->paired ? tile_mark(tile_partner(stream->source)) : 0);
    if (!loopback && stream->receiver_count > 1)
        choice.with_source = find_set(sets, mark, stream->source & ~(uint32_t)stream->paired);
    return choice;
}

static void number_clusters(struct work *work, const struct component *component,
                            struct clusters *clusters)
{
    struct arena mark = work->scratch;
    struct sets sets = {.mask = 7};
    while (sets.mask < 3 * (size_t)component->stream_count)
        sets.mask = 2 * sets.mask + 1;
    sets.slots = ZEROED(work, struct set, sets.mask + 1);
    struct choice *choices = NEW(work, struct choice, component->stream_count);
    for (uint32_t s = 0; s < component->stream_count; s++)
        choices[s] = choose_sets(&sets, &component->streams[s]);
    for (uint32_t s = 0; s < component->stream_count; s++) {
        struct set *wider = choices[s].with_source;
        struct set *set = wider && wider->shared ? wider : choices[s].exact;
        if (set->cluster == NONE)
            set->cluster = clusters->count++;
        clusters->of_stream[s] = set->cluster;
    }
    arena_rewind(&work->scratch, mark);
}

struct clusters find_clusters(struct work *work, const struct component *component)
{
    struct clusters clusters = {.of_stream = NEW(work, uint32_t, component->stream_count)};
    number_clusters(work, component, &clusters);
    clusters.items = ZEROED(work, struct cluster, clusters.count);
    for (uint32_t s = 0; s < component->stream_count; s++)
        clusters.items[clusters.of_stream[s]].stream_count++;
    uint32_t *streams = NEW(work, uint32_t, component->stream_count);
    for (uint32_t c = 0; c < clusters.count; c++) {
        clusters.items[c].streams = streams;
        streams += clusters.items[c].stream_count;
        clusters.items[c].stream_count = 0;
    }
    for (uint32_t s = 0; s < component->stream_count; s++) {
        struct cluster *cluster = &clusters.items[clusters.of_stream[s]];
        cluster->streams[cluster->stream_count++] = s;
        cluster->size = max_u32(cluster->size, component->streams[s].receiver_count);
        cluster->items += component->streams[s].items;
    }
    return clusters;
}

/* Past this many, all further clusters share the last family, and simply take turns. */
enum { MOST_FAMILIES = 64 };

/* Adds `families` to each of the cluster's receivers, and returns all that they had. */
static uint64_t claim(const struct component *component, const struct cluster *cluster,
                      uint64_t *taken, uint64_t families)
{
    uint64_t had = 0;
    /* Two streams cover all of a cluster's tiles, unless both leave out the same. */
    for (uint32_t i = 0; i < 2; i++) {
        const struct stream *stream =
            &component->streams[cluster->streams[i * (cluster->stream_count - 1)]];
        for (uint32_t r = 0; r < stream->receiver_count; r++) {
            had |= taken[stream->receivers[r].tile];
            taken[stream->receivers[r].tile] |= families;
        }
    }
    return had;
}

void colour_clusters(struct work *work, const struct component *component, uint32_t tile_count,
                     struct clusters *clusters)
{
    uint64_t *taken = NEW(work, uint64_t, tile_count),
             *order = NEW(work, uint64_t, clusters->count);
    for (uint32_t t = 0; t < component->tile_count; t++)
        taken[component->tiles[t]] = 0;
    for (uint32_t c = 0; c < clusters->count; c++) {
        uint64_t doublings = (uint64_t)__builtin_clzll((uint64_t)clusters->items[c].items);
        order[c] = (uint64_t)(MAX_TILES - clusters->items[c].size) << 40 | doublings << 32 | c;
    }
    sort_keys(order, clusters->count);
    for (uint32_t i = 0; i < clusters->count; i++) {
        struct cluster *cluster = &clusters->items[(uint32_t)order[i]];
        uint64_t free = ~claim(component, cluster, taken, 0) | UINT64_C(1) << (MOST_FAMILIES - 1);
        cluster->family = (uint32_t)__builtin_ctzll(free);
        claim(component, cluster, taken, UINT64_C(1) << cluster->family);
        clusters->family_count = max_u32(clusters->family_count, cluster->family + 1);
    }
}
