/*
 * The file of `export` and `import`: a first line, then parcels, each after its size in 32 bits,
 * little-endian, then a size of 0. Only the daemon looks inside a parcel.
 */
#ifndef XSCHED_CLIENT_FILES_ARCHIVE_H
#define XSCHED_CLIENT_FILES_ARCHIVE_H

#define ARCHIVE_TITLE "xsched plans, version "
#define ARCHIVE_VERSION "1"

enum { ARCHIVE_MAX_PARCEL = 256 << 20 }; /* a larger size is damage */

#endif
