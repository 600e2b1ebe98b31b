/*
 * A plan packed to travel, to the remote or in an exported file:
 *
 *     "XSP1" | the plan's key, 32 bytes | a checksum of key and plan, 16 | the plan, in zstd
 *
 * The checksum catches damage. Only encoding and verifying catch a plan that is wrong.
 */
#ifndef XSCHED_DAEMON_PARCEL_H
#define XSCHED_DAEMON_PARCEL_H

#include "common/job/cache.h"

enum { PARCEL_VERSION = 1, MAX_PARCEL_SIZE = 256 << 20 }; /* packed, and unpacked */

/* Each result is the caller's to free. Its data is NULL after a failure. */
struct cache_bytes parcel_pack(const struct cache_key *key, struct cache_bytes plan);
struct cache_bytes parcel_unpack(struct cache_bytes parcel, struct cache_key *key);

#endif
