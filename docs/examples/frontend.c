/*
 * A compiler frontend in small: it schedules a ring shift inside a Repeat loop, then a broadcast,
 * and prints what it would load onto tile 0.
 *
 *     cc -o frontend frontend.c $(pkg-config --cflags --libs xsched)
 *     ./frontend [SOCKET]
 */
#include <inttypes.h>
#include <stdio.h>

#include <xsched.h>

enum { TILES = 8 };

/* Each tile sends to the next, from another buffer in each of the loop's two iterations. */
static void add_ring_shift(xsched_job *job)
{
    static const uint32_t buffers[] = {0x50000, 0x50400};
    xsched_job_begin_phase(job, 0);
    for (uint32_t tile = 0; tile < TILES; tile++) {
        xsched_destination next = {.tile = (tile + 1) % TILES, .address = 0x80000};
        xsched_transfer transfer = {.source = tile,
                                    .words = 256,
                                    .source_address_count = 2,
                                    .source_addresses = buffers,
                                    .destination_count = 1,
                                    .destinations = &next};
        xsched_job_add_transfers(job, &transfer, 1);
    }
}

static void add_broadcast(xsched_job *job)
{
    static const uint32_t buffer = 0x80000;
    xsched_destination others[TILES - 1];
    for (uint32_t tile = 1; tile < TILES; tile++)
        others[tile - 1] = (xsched_destination){.tile = tile, .address = 0x90000};
    xsched_transfer transfer = {.source = 0,
                                .words = 64,
                                .source_address_count = 1,
                                .source_addresses = &buffer,
                                .destination_count = TILES - 1,
                                .destinations = others};
    xsched_job_begin_phase(job, 1);
    xsched_job_add_transfers(job, &transfer, 1);
}

static void print_tile(const xsched_rows *rows, uint32_t tile)
{
    printf("  base 0x%x\n  row", rows->incoming_bases[tile]);
    for (uint32_t word = rows->row_starts[tile]; word < rows->row_starts[tile + 1]; word++)
        printf(" %08x", rows->words[word]);
    printf("\n");
    for (uint32_t patch = rows->patch_starts[tile]; patch < rows->patch_starts[tile + 1]; patch++) {
        printf("  patch word %u with", rows->patch_offsets[patch]);
        for (uint32_t i = 0; i < rows->iterations; i++)
            printf(" %08x", rows->patch_values[patch * rows->iterations + i]);
        printf("\n");
    }
    for (uint32_t i = rows->activity_starts[tile]; i < rows->activity_starts[tile + 1]; i++) {
        static const char *const verbs[] = {"sends", "receives", "lends its lane to"};
        const xsched_activity *activity = &rows->activities[i];
        printf("  %s transfer %u in cycles %u..%u\n", verbs[activity->kind], activity->transfer,
               activity->start_cycle, activity->end_cycle);
    }
}

int main(int argc, char **argv)
{
    const char *socket = argc > 1 ? argv[1] : NULL;
    xsched_session *session = xsched_session_create(XSCHED_DAEMON_OR_IN_PROCESS, socket, 0);
    xsched_job *job = xsched_job_create(session, TILES);
    xsched_job_set(job, XSCHED_OPTION_ACTIVITIES, 1);
    add_ring_shift(job);
    add_broadcast(job);

    /* A job keeps its first failure, so this one check covers every call above. */
    xsched_status status = xsched_job_run(job);
    if (status != XSCHED_OK)
        fprintf(stderr, "frontend: %s\n", xsched_job_error(job));

    const xsched_rows *rows;
    for (size_t i = 0; (rows = xsched_job_rows(job, i)); i++) {
        printf("phase=%u horizonCycles=%u reused=%s rowFingerprint=%016" PRIx64 "\n", rows->phase,
               rows->event_cycles, rows->reused ? "true" : "false", rows->fingerprint);
        print_tile(rows, 0);
    }
    xsched_job_free(job);
    xsched_session_free(session);
    return status == XSCHED_OK ? 0 : 1;
}
