/*
 * A plan packed to travel, to the remote or in an exported file:
 *
 *     "XSP1" | the plan's key, 32 bytes | a checksum of key and plan, 16 | the plan, in zstd
 *
 * On the remote, a frame that zstd skips may follow, with the time that the search took.
 * The checksum catches damage. Only encoding and verifying catch a plan that is wrong.
 */
#ifndef XSCHED_DAEMON_PARCEL_H
#define XSCHED_DAEMON_PARCEL_H

#include "common/job/cache.h"

enum { PARCEL_VERSION = 1, MAX_PARCEL_SIZE = 256 << 20 }; /* packed, and unpacked */

/* Each result is the caller's to free. Its data is NULL after a failure. */
struct cache_bytes parcel_pack(const struct cache_key *key, struct cache_bytes plan);
struct cache_bytes parcel_unpack(struct cache_bytes parcel, struct cache_key *key);

/* What the plan would take, so that a small parcel need not be let claim much memory. */
uint64_t parcel_plan_size(struct cache_bytes parcel);

/* Without memory the parcel stays as it was. */
void parcel_add_search_ns(struct cache_bytes *parcel, uint64_t ns);
uint64_t
parcel_search_ns(struct cache_bytes parcel); /* of one that unpacks; 0 if it does not say */

#endif
