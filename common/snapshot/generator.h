/* What the workloads of generate.h are written with. */
#ifndef XSCHED_SNAPSHOT_GENERATOR_H
#define XSCHED_SNAPSHOT_GENERATOR_H

#include "common/machine/geometry.h"
#include "common/snapshot/builder.h"
#include "common/snapshot/generate.h"

/* A range of tile memory, with room for the longest transfer. */
struct area {
    uint32_t start, end;
};

/* After a failure the calls below do nothing, so a workload looks at `ok` only to stop early. */
struct generator {
    uint32_t tile_count, transfers, iterations;
    uint64_t random;
    bool ok;

    struct area reads, writes;
    uint32_t next_write[MAX_TILES];
    struct destination destinations[MAX_TILES];
    size_t destination_count;
    uint32_t source_addresses[MAX_ITERATIONS];

    struct phase_builder builder;
    uint32_t phase_id;
    phase_sink *sink;
    void *context;
    struct error *error;
};

/* From `low` to `high`, both included. */
uint32_t generator_between(struct generator *generator, uint32_t low, uint32_t high);

/* Until this is called, reads and writes share no memory element. */
void generator_use_areas(struct generator *generator, struct area reads, struct area writes);

/*
 * Adds a destination to the next transfer, where that tile's previous receive stopped. A full area
 * is written again from its start.
 */
void generator_receive(struct generator *generator, uint32_t tile, uint32_t words);

/* Completes the transfer, which reads `offset` words into the area, or wraps round. */
void generator_send(struct generator *generator, uint32_t tile, uint64_t offset, uint32_t words,
                    bool repeats);

void generator_add(struct generator *generator, const struct transfer_spec *spec);
void generator_end_phase(struct generator *generator);

void generate_mlp(struct generator *generator);
void generate_vit(struct generator *generator);
void generate_random(struct generator *generator);
void generate_hot_sender(struct generator *generator);
void generate_hot_receiver(struct generator *generator);
void generate_chain(struct generator *generator);
void generate_tiny_phases(struct generator *generator);

#endif
