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

struct cache_bytes parcel_unpack(struct cache_bytes parcel, struct cache_key *key)
{
    const uint8_t *bytes = parcel.data;
    if (parcel.size <= BODY_START || memcmp(bytes, magic, sizeof magic) != 0)
        return (struct cache_bytes){0};
    struct header header;
    memcpy(&header, bytes + sizeof magic, sizeof header);
    size_t packed = parcel.size - BODY_START;
    unsigned long long size = ZSTD_getFrameContentSize(bytes + BODY_START, packed);
    struct cache_bytes plan = {size && size <= MAX_PARCEL_SIZE ? malloc(size) : NULL, size};
    if (!plan.data || ZSTD_decompress(plan.data, size, bytes + BODY_START, packed) != size ||
        !hash_equal(header.checksum, checksum(&header.key, plan))) {
        free(plan.data);
        return (struct cache_bytes){0};
    }
    *key = header.key;
    return plan;
}
