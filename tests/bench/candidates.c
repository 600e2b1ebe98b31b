/*
 * What a planner pays for a candidate: one phase, from creating its job to freeing it, in process
 * and on one worker.
 *
 *     candidates SNAPSHOT PHASE     candidates a second, for the cost call and for rows
 *     candidates SNAPSHOT           for each phase, how near and how cheap the cost call is
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/xsched.h"
#include "common/analysis/program.h"
#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/snapshot/reader.h"

struct call {
    const char *name;
    bool cost_only, select_widths;
    xsched_effort effort;
};

struct candidate {
    uint32_t tile_count, transfer_count;
    xsched_transfer *transfers;
    xsched_destination *destinations;
};

struct timing {
    double cpu_ms, wall_ms; /* the least of several calls */
    xsched_cost cost;
};

static void require(bool condition, const char *message)
{
    if (condition)
        return;
    fprintf(stderr, "candidates: %s\n", message);
    exit(EXIT_FAILURE);
}

static struct candidate candidate_of(const struct phase *phase)
{
    struct candidate made = {phase->tile_count, phase->transfer_count,
                             calloc(phase->transfer_count + 1, sizeof *made.transfers),
                             calloc(phase->destination_count + 1, sizeof *made.destinations)};
    require(made.transfers && made.destinations, "out of memory");
    for (uint32_t i = 0; i < phase->destination_count; i++)
        made.destinations[i] =
            (xsched_destination){phase->destination_tiles[i], phase->destination_addresses[i]};
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        const struct transfer *given = &phase->transfers[i];
        made.transfers[i] =
            (xsched_transfer){.source = given->source,
                              .words = given->words,
                              .width = given->paired,
                              .source_address_count = given->source_count,
                              .source_addresses = phase->source_addresses + given->first_source,
                              .destination_count = given->destination_count,
                              .destinations = made.destinations + given->first_destination};
    }
    return made;
}

static xsched_cost make_call(xsched_session *session, const struct candidate *candidate,
                             struct call call)
{
    xsched_job *job = xsched_job_create(session, candidate->tile_count);
    xsched_job_set(job, XSCHED_OPTION_COST_ONLY, call.cost_only);
    xsched_job_set(job, XSCHED_OPTION_SELECT_WIDTHS, call.select_widths);
    xsched_job_set(job, XSCHED_OPTION_EFFORT, call.effort);
    xsched_job_begin_phase(job, 0);
    xsched_job_add_transfers(job, candidate->transfers, candidate->transfer_count);
    xsched_status status = xsched_job_run(job);
    require(status == XSCHED_OK, xsched_job_error(job));
    xsched_cost cost = *xsched_job_cost(job, 0);
    xsched_job_free(job);
    return cost;
}

static double cpu_ms(void)
{
    return (double)clock() * 1000 / CLOCKS_PER_SEC;
}

static struct timing time_call(xsched_session *session, const struct candidate *candidate,
                               struct call call, int repeats)
{
    struct timing best = {.cpu_ms = INFINITY, .wall_ms = INFINITY};
    for (int i = 0; i < repeats; i++) {
        double cpu_start = cpu_ms();
        uint64_t start = clock_ns();
        best.cost = make_call(session, candidate, call);
        best.wall_ms = fmin(best.wall_ms, (double)(clock_ns() - start) / (double)NS_PER_MS);
        best.cpu_ms = fmin(best.cpu_ms, cpu_ms() - cpu_start);
    }
    return best;
}

static void print_rates(xsched_session *session, const struct candidate *candidate)
{
    static const struct call calls[] = {
        {"cost", .cost_only = true},
        {"cost, fast", .cost_only = true, .effort = XSCHED_EFFORT_FAST},
        {"cost, select widths", .cost_only = true, .select_widths = true},
        {"rows, fast", .effort = XSCHED_EFFORT_FAST},
        {"rows", .effort = XSCHED_EFFORT_DEFAULT},
    };
    printf("A candidate of %u transfers, on one worker\n\n", candidate->transfer_count);
    printf("| call | cycles | CPU ms | candidates a second |\n|---|---|---|---|\n");
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct timing timing = time_call(session, candidate, calls[i], 30);
        printf("| C: %s | %u | %.2f | %.0f |\n", calls[i].name, timing.cost.event_cycles,
               timing.cpu_ms, 1000 / timing.wall_ms);
    }
}

static void print_accuracy(xsched_session *session, const struct candidate *candidate, uint32_t id)
{
    struct timing cost = time_call(session, candidate, (struct call){.cost_only = true}, 3);
    struct timing fast =
        time_call(session, candidate, (struct call){.effort = XSCHED_EFFORT_FAST}, 3);
    xsched_cost real = make_call(session, candidate, (struct call){0});
    printf("| %u | %u | %u | %u | %.2f | %.2f | %.2f |\n", id, candidate->transfer_count,
           real.event_cycles, cost.cost.event_cycles, cost.cpu_ms, fast.cpu_ms,
           cost.cpu_ms / fast.cpu_ms);
}

static struct program read_program(const char *path, const char *only)
{
    struct program program = {0};
    struct error error;
    uint32_t id = only ? (uint32_t)strtoul(only, NULL, 10) : 0;
    struct snapshot_options options = {
        .selected = &id, .selected_count = only != NULL, .sink = program_add, .context = &program};
    FILE *file = fopen(path, "r");
    require(file, "cannot open the snapshot");
    require(snapshot_read_file(file, &options, NULL, &error), error.message);
    fclose(file);
    return program;
}

int main(int argc, char **argv)
{
    require(argc == 2 || argc == 3, "give a snapshot, and perhaps a phase");
    const char *only = argv[2];
    struct program program = read_program(argv[1], only);
    xsched_session *session = xsched_session_create(XSCHED_IN_PROCESS, NULL, 1);
    if (!only)
        printf("| phase | transfers | cycles | estimate | cost CPU ms | fast CPU ms | ratio |\n"
               "|---|---|---|---|---|---|---|\n");
    for (size_t i = 0; i < program.count; i++) {
        struct candidate candidate = candidate_of(program.phases[i].phase);
        if (only)
            print_rates(session, &candidate);
        else
            print_accuracy(session, &candidate, program.phases[i].id);
        free(candidate.transfers);
        free(candidate.destinations);
    }
    xsched_session_free(session);
    program_clear(&program);
    return EXIT_SUCCESS;
}
