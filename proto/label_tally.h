/* The figures of the jobs that share a label. They hold counts, and never a rate. */
#ifndef XSCHED_PROTO_LABEL_TALLY_H
#define XSCHED_PROTO_LABEL_TALLY_H

#include "proto/fields.h"

struct label_tally {
    uint64_t jobs, passed;
    uint64_t total_us, longest_us;
    uint64_t hits, look_ups;
};

json_t *label_tally_to_json(const struct label_tally *tally);

/* Whatever is missing, malformed or impossible, as it may be from a remote, gives all zeros. */
struct label_tally label_tally_from_json(const json_t *object);

#endif
