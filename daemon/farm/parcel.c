#include "daemon/farm/parcel.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "common/base/hash_parts.h"

static const char magic[] = {'X', 'S', 'P', '0' + PARCEL_VERSION};

struct header {
    struct cache_key key;
    struct hash checksum;
};

enum { BODY_START = sizeof magic + sizeof(struct header) };

/* It is only ever counted, so a wrong time harms nothing but a figure. */
struct time_frame {
    uint32_t magic, size; /* as zstd's skippable frames start */
    uint32_t microseconds, inverted;
};

static struct time_frame time_frame_of(uint32_t microseconds)
{
    return (struct time_frame){ZSTD_MAGIC_SKIPPABLE_START, 2 * sizeof(uint32_t), microseconds,
                               ~microseconds};
}

/* False if the parcel ends in such a frame, and that is damaged. */
static bool read_time(struct cache_bytes parcel, uint64_t *ns)
{
    const uint8_t *body = (const uint8_t *)parcel.data + BODY_START;
    size_t size = parcel.size - BODY_START, first = ZSTD_findFrameCompressedSize(body, size);
    struct time_frame frame;
    *ns = 0;
    if (ZSTD_isError(first) || size - first != sizeof frame)
        return true;
    memcpy(&frame, body + first, sizeof frame);
    struct time_frame sound = time_frame_of(frame.microseconds);
    *ns = frame.microseconds * UINT64_C(1000);
    return memcmp(&frame, &sound, sizeof frame) == 0;
}

void parcel_add_search_ns(struct cache_bytes *parcel, uint64_t ns)
{
    struct time_frame frame = time_frame_of(ns / 1000 < UINT32_MAX ? (uint32_t)(ns / 1000) : 0);
    uint8_t *longer = realloc(parcel->data, parcel->size + sizeof frame);
    if (!longer)
        return;
    memcpy(longer + parcel->size, &frame, sizeof frame);
    *parcel = (struct cache_bytes){longer, parcel->size + sizeof frame};
}

uint64_t parcel_search_ns(struct cache_bytes parcel)
{
    uint64_t ns;
    return read_time(parcel, &ns) ? ns : 0;
}

static struct hash checksum(const struct cache_key *key, struct cache_bytes plan)
{
    struct hash parts[] = {hash_part(key, sizeof *key), hash_part(plan.data, plan.size)};
    return HASH_OF_PARTS(parts);
}

struct cache_bytes parcel_pack(const struct cache_key *key, struct cache_bytes plan)
{
    size_t room = ZSTD_compressBound(plan.size);
    uint8_t *parcel = malloc(BODY_START + room);
    size_t size =
        parcel ? ZSTD_compress(parcel + BODY_START, room, plan.data, plan.size, ZSTD_CLEVEL_DEFAULT)
               : 0;
    if (!parcel || ZSTD_isError(size)) {
        free(parcel);
        return (struct cache_bytes){0};
    }
    struct header header = {*key, checksum(key, plan)};
    memcpy(parcel, magic, sizeof magic);
    memcpy(parcel + sizeof magic, &header, sizeof header);
    return (struct cache_bytes){parcel, BODY_START + size};
}

uint64_t parcel_plan_size(struct cache_bytes parcel)
{
    if (parcel.size <= BODY_START)
        return 0;
    return ZSTD_getFrameContentSize((const uint8_t *)parcel.data + BODY_START,
                                    parcel.size - BODY_START);
}

struct cache_bytes parcel_unpack(struct cache_bytes parcel, struct cache_key *key)
{
    const uint8_t *bytes = parcel.data;
    uint64_t ns;
    if (parcel.size <= BODY_START || memcmp(bytes, magic, sizeof magic) != 0 ||
        !read_time(parcel, &ns))
        return (struct cache_bytes){0};
    struct header header;
    memcpy(&header, bytes + sizeof magic, sizeof header);
    size_t packed = parcel.size - BODY_START;
    uint64_t size = parcel_plan_size(parcel);
    struct cache_bytes plan = {size && size <= MAX_PARCEL_SIZE ? malloc(size) : NULL, size};
    if (!plan.data || ZSTD_decompress(plan.data, size, bytes + BODY_START, packed) != size ||
        !hash_equal(header.checksum, checksum(&header.key, plan))) {
        free(plan.data);
        return (struct cache_bytes){0};
    }
    *key = header.key;
    return plan;
}
