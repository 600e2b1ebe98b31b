/* R11: how long a stream must wait for one that it follows. */
#include "common/schedule/problem/problem.h"

static inline const struct receiver *find_receiver(const struct stream *stream, uint32_t tile)
{
    const struct receiver *at = stream->receivers;
    for (uint32_t size = stream->receiver_count; size > 1; size -= size / 2)
        at += at[size / 2].tile <= tile ? size / 2 : 0;
    return at->tile == tile ? at : NULL;
}

static void add_tie(struct waits *waits, int32_t wait)
{
    waits->least = min_i32(waits->least, wait);
    waits->most = max_i32(waits->most, wait);
}

/* The two keep their order on every receiver that they share, so those count as one tie. */
static void tie_by_receivers(struct waits *waits, const struct stream *leader,
                             const struct stream *follower)
{
    bool leader_is_narrower = leader->receiver_count < follower->receiver_count;
    const struct stream *narrow = leader_is_narrower ? leader : follower;
    const struct stream *wide = leader_is_narrower ? follower : leader;
    int32_t wait = INT32_MIN;
    for (uint32_t r = 0; r < narrow->receiver_count; r++) {
        const struct receiver *shared = find_receiver(wide, narrow->receivers[r].tile);
        if (!shared)
            continue;
        int32_t ahead = narrow->receivers[r].route - shared->route;
        wait = max_i32(wait, leader_is_narrower ? ahead : -ahead);
    }
    if (wait != INT32_MIN)
        add_tie(waits, wait);
}

struct waits follower_waits(const struct stream *leader, const struct stream *follower)
{
    struct waits waits = {MAX_HORIZON, -MAX_HORIZON};
    if (leader->source == follower->source)
        add_tie(&waits, 0);
    const struct receiver *written = find_receiver(leader, follower->source);
    if (written)
        add_tie(&waits, receiver_delay(written) + SETTLE_CYCLES);
    const struct receiver *overwrites = find_receiver(follower, leader->source);
    if (overwrites)
        add_tie(&waits, -receiver_delay(overwrites));
    tie_by_receivers(&waits, leader, follower);
    return waits;
}
