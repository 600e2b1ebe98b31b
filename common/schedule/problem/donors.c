/*
 * Fillers for paired multicasts whose senders are among their own cluster's tiles.
 *
 * Such an insider leaves out its own pair (R9), and its partner gets an unpaired copy, which can
 * overlap none of the cluster's multicasts. But the pair hears nothing during its own turn. So one
 * stream, the donor, keeps back a tail. Each insider's pair gets that in its own turn, and all
 * other tiles get it unpaired, while the insiders send their copies.
 */
#include "common/schedule/problem/clusters.h"

/* What a cluster would gain. */
struct donation {
    const struct stream *donor; /* NULL if no stream can be cut */
    int32_t tail_items;         /* 0 if there is too little to gain */
    int64_t items; /* that must go one after another: all its multicasts, and the longest copy */
};

struct donors {
    struct work *work;
    struct problem *problem;
    const struct component *component;
    bool *filled; /* by tile; all false between clusters */
};

/* An insider's copy, which comes just after it in the list; NULL for any other stream. */
static const struct stream *copy_of(const struct component *component, const struct stream *stream)
{
    const struct stream *next = stream + 1;
    bool is_copy = stream->paired && next < component->streams + component->stream_count &&
                   next->pieces == stream->pieces && next->receiver_count == 1 &&
                   next->receivers->tile == tile_partner(stream->source);
    return is_copy ? next : NULL;
}

/* R7: how far into a stream its contested writes reach, as its last receiver has them. */
static int32_t contested_items(const struct shape *shape, const struct stream *stream)
{
    const struct receiver *receiver = &stream->receivers[stream->receiver_count - 1];
    int32_t items = 0, reach = 0;
    for (uint32_t i = 0; stream->writes_contested && i < stream->piece_count; i++) {
        items += piece_items(stream, &stream->pieces[i]);
        if (shape->write_elements[stream->pieces[i].first_destination + receiver->rank])
            reach = items + stream->tail;
    }
    return reach;
}

/* What a filler can use of an insider's turn. */
static int32_t silence_of(const struct problem *problem, const struct stream *insider,
                          const struct stream *donor)
{
    int32_t turning = 2 * problem->sites[insider->source].lag; /* R10, before it and after */
    return insider->items - turning -
           (donor->contested ? contested_items(problem->shape, insider) : 0);
}

/* The longest stream, of those from outside if there are any. */
static const struct stream *choose_donor(const struct component *component,
                                         const struct cluster *cluster)
{
    const struct stream *donor = NULL;
    int64_t best = 0;
    for (uint32_t i = 0; i < cluster->stream_count; i++) {
        const struct stream *stream = &component->streams[cluster->streams[i]];
        int64_t merit = (int64_t)stream->items * (copy_of(component, stream) ? 1 : 2);
        if (stream->paired && !stream->patched && merit > best) {
            donor = stream;
            best = merit;
        }
    }
    return donor;
}

static struct donation weigh_donation(const struct problem *problem,
                                      const struct component *component,
                                      const struct cluster *cluster)
{
    struct donation donation = {.donor = choose_donor(component, cluster)};
    int32_t longest_copy = 0, tail = donation.donor ? donation.donor->items - ROOMY_ITEMS : 0;
    for (uint32_t i = 0; i < cluster->stream_count; i++) {
        const struct stream *stream = &component->streams[cluster->streams[i]];
        const struct stream *copy = copy_of(component, stream);
        donation.items += stream->items;
        if (copy)
            longest_copy = max_i32(longest_copy, copy->items);
        if (copy && donation.donor)
            tail = min_i32(tail, silence_of(problem, stream, donation.donor));
    }
    donation.items += longest_copy;
    if (longest_copy && tail >= LEAST_DONATED_ITEMS)
        donation.tail_items = tail;
    return donation;
}

/* A stream with only its pieces set, and its width and source. */
static struct stream part_of(struct work *work, const struct stream *whole, int32_t from,
                             int32_t to)
{
    struct piece *pieces = NEW(work, struct piece, whole->piece_count);
    struct stream part = {.pieces = pieces, .source = whole->source, .paired = true};
    for (uint32_t i = 0; i < whole->piece_count; i++) {
        int32_t items = piece_items(whole, &whole->pieces[i]);
        int32_t start = max_i32(from, 0), end = min_i32(to, items);
        if (start < end) {
            pieces[part.piece_count] = piece_after(whole->pieces[i], 2 * (uint32_t)start);
            pieces[part.piece_count++].words = (uint16_t)(2 * (end - start));
        }
        from -= items;
        to -= items;
    }
    return part;
}

static void add_part(struct donors *donors, struct stream part, const struct receiver *receivers,
                     uint32_t count)
{
    part.receivers =
        work_copy(donors->work, &donors->work->scratch, receivers, count * sizeof *receivers);
    part.receiver_count = (uint16_t)count;
    problem_add_stream(donors->work, donors->problem, part);
}

static void mark_insiders(struct donors *donors, const struct cluster *cluster, bool filled)
{
    for (uint32_t i = 0; i < cluster->stream_count; i++) {
        const struct stream *stream = &donors->component->streams[cluster->streams[i]];
        if (copy_of(donors->component, stream))
            donors->filled[stream->source] = donors->filled[tile_partner(stream->source)] = filled;
    }
}

/* `copy` is the donor's own, or NULL. */
static void add_tail(struct donors *donors, const struct stream *donor, const struct stream *copy,
                     struct stream tail)
{
    struct receiver *others = NEW(donors->work, struct receiver, donor->receiver_count + 1U);
    uint32_t count = 0;
    tail.filler = true;
    for (uint32_t r = 0; r < donor->receiver_count; r += 2) {
        const struct receiver *pair = &donor->receivers[r];
        if (donors->filled[pair->tile]) {
            add_part(donors, tail, pair, 2);
        } else {
            others[count++] = pair[0];
            others[count++] = pair[1];
        }
    }
    if (copy) {
        uint32_t at = count++;
        for (; at && others[at - 1].tile > copy->receivers->tile; at--)
            others[at] = others[at - 1];
        others[at] = *copy->receivers;
    }
    tail.filler = tail.paired = false;
    if (count)
        add_part(donors, tail, others, count);
}

static void add_donor(struct donors *donors, const struct cluster *cluster,
                      struct donation donation)
{
    const struct stream *donor = donation.donor, *copy = copy_of(donors->component, donor);
    int32_t cut = donor->items - donation.tail_items;
    struct stream head = part_of(donors->work, donor, 0, cut);
    add_part(donors, head, donor->receivers, donor->receiver_count);
    head.paired = false;
    if (copy)
        add_part(donors, head, copy->receivers, 1);
    mark_insiders(donors, cluster, true);
    add_tail(donors, donor, copy, part_of(donors->work, donor, cut, donor->items));
    mark_insiders(donors, cluster, false);
}

static struct clusters clusters_of(struct work *work, const struct component *component)
{
    if (!component->multicast || component->dependent)
        return (struct clusters){0};
    return find_clusters(work, component);
}

int64_t longest_cluster(struct work *work, const struct problem *problem)
{
    struct arena mark = work->scratch;
    int64_t items = 0;
    for (uint32_t c = 0; c < problem->component_count; c++) {
        const struct component *component = &problem->components[c];
        struct clusters clusters = clusters_of(work, component);
        for (uint32_t k = 0; k < clusters.count; k++)
            items = max_i64(items, weigh_donation(problem, component, &clusters.items[k]).items);
    }
    arena_rewind(&work->scratch, mark);
    return items;
}

/* Returns the items of its longest cluster, now that they have donors. */
static int64_t donate_in_component(struct donors *donors)
{
    const struct component *component = donors->component;
    bool *replaced = ZEROED(donors->work, bool, component->stream_count);
    struct clusters clusters = clusters_of(donors->work, component);
    int64_t longest = 0;
    for (const struct cluster *c = clusters.items; c < clusters.items + clusters.count; c++) {
        struct donation donation = weigh_donation(donors->problem, component, c);
        longest = max_i64(longest, donation.items - donation.tail_items);
        if (!donation.tail_items)
            continue;
        add_donor(donors, c, donation);
        replaced[donation.donor - component->streams] = true;
        if (copy_of(component, donation.donor))
            replaced[donation.donor + 1 - component->streams] = true;
    }
    for (uint32_t s = 0; s < component->stream_count; s++)
        if (!replaced[s])
            *APPEND(donors->work, donors->problem->streams) = component->streams[s];
    return longest;
}

struct problem *problem_with_donors(struct work *work, const struct problem *base)
{
    struct donors donors = {
        .work = work,
        .problem = problem_variant(work, base, "+pairs+copies+fillers"),
        .filled = ZEROED(work, bool, base->shape->phase->tile_count),
    };
    int64_t longest = base->endpoint_bound;
    for (uint32_t c = 0; c < base->component_count; c++) {
        donors.component = &base->components[c];
        longest = max_i64(longest, donate_in_component(&donors));
    }
    if (base->cluster_items - longest < LEAST_DONATED_ITEMS)
        return NULL;
    problem_complete(work, donors.problem);
    return donors.problem;
}
