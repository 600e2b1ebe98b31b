/*
 * A variant for all-gathers, in which each tile of a cluster multicasts to all the others.
 *
 * A tile hears nothing while it has the floor. So some pieces are taken out of the multicasts and
 * sent as a unicast copy to each receiver, during that receiver's own turn. Under R7 they must
 * stay clear of the element that the multicasts mostly use.
 */
#include "common/base/util.h"
#include "common/schedule/problem/clusters.h"

enum { LEAST_MEMBERS = 3 };

struct member {
    const struct stream *stream;
    uint32_t main_element; /* a bit for the contested element that it reads most, or 0 */
    bool *copied;          /* by piece */
    uint32_t unseen;       /* pieces below this may still be copied */
    int32_t silence;       /* the items that it will multicast and could listen during */
    int32_t copied_items;
};

struct gather {
    const struct shape *shape;
    struct member members[MOST_MEMBERS];
    uint32_t count;
    int32_t copied_items;
};

static uint32_t read_elements(const struct shape *shape, const struct piece *piece)
{
    return shape->read_elements ? shape->read_elements[piece->transfer] : 0;
}

static struct member make_member(struct work *work, const struct shape *shape,
                                 const struct stream *stream)
{
    int32_t loads[ELEMENT_COUNT] = {0}, most = 0;
    struct member member = {stream, 0, ZEROED(work, bool, stream->piece_count), stream->piece_count,
                            0,      0};
    for (uint32_t i = 0; i < stream->piece_count; i++) {
        uint32_t elements = read_elements(shape, &stream->pieces[i]);
        if (elements & (elements - 1) || !elements)
            continue;
        int32_t load = loads[__builtin_ctz(elements)] += stream->pieces[i].words;
        if (load > most)
            member.main_element = elements;
        most = max_i32(most, load);
    }
    member.silence = member.main_element ? most : stream->items;
    return member;
}

static const struct member *member_at(const struct gather *gather, uint32_t tile)
{
    for (uint32_t m = 0; m < gather->count; m++)
        if (gather->members[m].stream->source == tile)
            return &gather->members[m];
    return NULL;
}

static bool is_all_gather(struct work *work, struct gather *gather,
                          const struct component *component, const struct cluster *cluster)
{
    uint32_t count = cluster->stream_count;
    if (count < LEAST_MEMBERS || count > MOST_MEMBERS || cluster->size != count - 1)
        return false;
    for (uint32_t m = 0; m < count; m++) {
        const struct stream *stream = &component->streams[cluster->streams[m]];
        if (stream->paired || stream->patched || member_at(gather, stream->source))
            return false;
        gather->members[gather->count++] = make_member(work, gather->shape, stream);
    }
    for (uint32_t m = 0; m < count; m++) {
        const struct stream *stream = gather->members[m].stream;
        for (uint32_t r = 0; r < stream->receiver_count; r++)
            if (stream->receivers[r].tile == stream->source ||
                !member_at(gather, stream->receivers[r].tile))
                return false;
    }
    return true;
}

static bool stays_clear(const struct gather *gather, const struct member *member,
                        const struct piece *piece)
{
    const struct stream *stream = member->stream;
    uint32_t clash = read_elements(gather->shape, piece) & member->main_element;
    for (uint32_t r = 0; gather->shape->write_elements && r < stream->receiver_count; r++)
        clash |=
            gather->shape->write_elements[piece->first_destination + stream->receivers[r].rank] &
            member_at(gather, stream->receivers[r].tile)->main_element;
    return !clash;
}

/* Whether every member would still have the silence for all of its copies. */
static bool has_room(const struct gather *gather, const struct member *from, int32_t items)
{
    for (const struct member *m = gather->members; m < gather->members + gather->count; m++) {
        int32_t own = m->copied_items + (m == from ? items : 0);
        int32_t silence = m->silence - (m->main_element ? 0 : own);
        if (gather->copied_items + items - own > silence - SETTLING_ITEMS)
            return false;
    }
    return true;
}

static bool copy_a_piece(struct gather *gather, struct member *member)
{
    while (member->unseen) {
        const struct piece *piece = &member->stream->pieces[--member->unseen];
        if (stays_clear(gather, member, piece) && has_room(gather, member, piece->words)) {
            member->copied[member->unseen] = true;
            member->copied_items += piece->words;
            gather->copied_items += piece->words;
            return true;
        }
    }
    return false;
}

/* Pieces outside the main element go first, while the last turn's writes to it settle. */
enum piece_stage { STAGE_OUTSIDE, STAGE_ACROSS, STAGE_MAIN, STAGE_COPIED };

static enum piece_stage piece_stage(const struct shape *shape, const struct member *member,
                                    uint32_t i)
{
    uint32_t elements = read_elements(shape, &member->stream->pieces[i]);
    if (member->copied[i])
        return STAGE_COPIED;
    if (elements == member->main_element)
        return STAGE_MAIN;
    return elements & member->main_element ? STAGE_ACROSS : STAGE_OUTSIDE;
}

static void add_member(struct work *work, struct problem *problem, const struct member *member)
{
    const struct stream *from = member->stream;
    struct piece *pieces = NEW(work, struct piece, from->piece_count);
    uint32_t count = 0, kept = 0;
    for (enum piece_stage stage = STAGE_OUTSIDE; stage <= STAGE_COPIED; stage++) {
        kept = count;
        for (uint32_t i = 0; i < from->piece_count; i++)
            if (piece_stage(problem->shape, member, i) == stage)
                pieces[count++] = from->pieces[i];
    }
    struct receiver *receivers = NEW(work, struct receiver, 2U * from->receiver_count);
    for (uint32_t r = 0; r < 2U * from->receiver_count; r++)
        receivers[r] = from->receivers[r % from->receiver_count];
    struct stream stream = {.pieces = pieces,
                            .piece_count = kept,
                            .receivers = receivers,
                            .receiver_count = from->receiver_count,
                            .source = from->source};
    if (kept)
        problem_add_stream(work, problem, stream);
    for (uint32_t r = 0; kept < count && r < from->receiver_count; r++)
        problem_add_stream(work, problem,
                           (struct stream){.pieces = pieces + kept,
                                           .piece_count = count - kept,
                                           .receivers = &receivers[from->receiver_count + r],
                                           .receiver_count = 1,
                                           .source = from->source,
                                           .filler = true});
}

/* Adds the cluster's streams, with fillers, unless it gets none. */
static bool add_all_gather(struct work *work, struct problem *problem,
                           const struct component *component, const struct cluster *cluster)
{
    struct gather gather = {.shape = problem->shape};
    if (!is_all_gather(work, &gather, component, cluster))
        return false;
    for (bool copied = true; copied;) {
        copied = false;
        for (uint32_t m = 0; m < gather.count; m++)
            copied |= copy_a_piece(&gather, &gather.members[m]);
    }
    for (uint32_t m = 0; gather.copied_items && m < gather.count; m++)
        add_member(work, problem, &gather.members[m]);
    return gather.copied_items;
}

struct problem *problem_with_fillers(struct work *work, const struct problem *base)
{
    struct problem *problem = problem_variant(work, base, "+fillers");
    bool *replaced = ZEROED(work, bool, base->streams.count);
    for (const struct component *c = base->components; c < base->components + base->component_count;
         c++) {
        if (!c->multicast || c->dependent || c->stream_count < LEAST_MEMBERS)
            continue;
        struct clusters clusters = find_clusters(work, c);
        for (const struct cluster *k = clusters.items; k < clusters.items + clusters.count; k++)
            if (add_all_gather(work, problem, c, k))
                for (uint32_t i = 0; i < k->stream_count; i++)
                    replaced[&c->streams[k->streams[i]] - base->streams.items] = true;
    }
    if (!problem->streams.count)
        return NULL;
    for (uint32_t s = 0; s < base->streams.count; s++)
        if (!replaced[s])
            *APPEND(work, problem->streams) = base->streams.items[s];
    problem_complete(work, problem);
    return problem;
}
