#include "common/report/trace.h"

#include <inttypes.h>

#include "common/job/pool.h"

/* Events may have come over a socket. */
static bool is_known(const struct trace_event *event)
{
    return event->stage < STAGE_COUNT && event->worker <= MAX_WORKER_NUMBER;
}

static void find_threads(const struct job_outcome *outcome, bool seen[MAX_WORKER_NUMBER + 1])
{
    for (uint64_t i = 0; i < outcome->event_count; i++)
        if (is_known(&outcome->events[i]))
            seen[outcome->events[i].worker] = true;
}

static void count_early_tasks(const struct job_outcome *outcome, const uint64_t *stage_ends,
                              struct trace_summary *summary)
{
    for (uint64_t i = 0; i < outcome->event_count; i++) {
        const struct trace_event *event = &outcome->events[i];
        if (!is_known(event) || event->helping)
            continue;
        summary->tasks++;
        /* The look-up of the whole file comes before reading by design, and is no overlap. */
        for (int stage = 0; event->has_phase && stage < STAGE_COUNT; stage++)
            summary->early[event->stage][stage] += event->start_ns < stage_ends[stage];
    }
}

struct trace_summary trace_summarise(const struct job_outcome *outcome)
{
    uint64_t stage_ends[STAGE_COUNT] = {0}, first = UINT64_MAX, last = 0;
    for (uint64_t i = 0; i < outcome->event_count; i++) {
        const struct trace_event *event = &outcome->events[i];
        if (is_known(event) && event->end_ns > stage_ends[event->stage])
            stage_ends[event->stage] = event->end_ns;
        first = event->start_ns < first ? event->start_ns : first;
        last = event->end_ns > last ? event->end_ns : last;
    }
    struct trace_summary summary = {.span_ns = last > first ? last - first : 0};
    bool seen[MAX_WORKER_NUMBER + 1] = {0};
    find_threads(outcome, seen);
    for (uint32_t worker = 1; worker <= MAX_WORKER_NUMBER; worker++)
        summary.workers += seen[worker];
    count_early_tasks(outcome, stage_ends, &summary);
    return summary;
}

/* Viewers treat thread 0 as the idle task, so the cache's writer goes after the workers. */
static uint32_t thread_id(uint32_t worker)
{
    return worker ? worker : MAX_WORKER_NUMBER + 1;
}

static void write_thread_name(FILE *out, uint32_t worker)
{
    fprintf(out,
            ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\",\"args\":{\"name\":",
            thread_id(worker));
    if (worker)
        fprintf(out, "\"worker %u\"}}", worker);
    else
        fputs("\"cache writer\"}}", out);
}

static void write_event(FILE *out, const struct trace_event *event)
{
    uint64_t length = event->end_ns - event->start_ns;
    fprintf(out,
            ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"name\":\"%s\",\"cat\":\"%s\","
            "\"ts\":%" PRIu64 ".%03" PRIu64 ",\"dur\":%" PRIu64 ".%03" PRIu64,
            thread_id(event->worker), stage_name(event->stage), event->helping ? "help" : "task",
            event->start_ns / 1000, event->start_ns % 1000, length / 1000, length % 1000);
    if (event->has_phase)
        fprintf(out, ",\"args\":{\"phase\":%u}", event->phase_id);
    putc('}', out);
}

void trace_write(FILE *out, const struct job_outcome *outcome)
{
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"xsched\"}}",
          out);
    bool seen[MAX_WORKER_NUMBER + 1] = {0};
    find_threads(outcome, seen);
    for (uint32_t worker = 0; worker <= MAX_WORKER_NUMBER; worker++)
        if (seen[worker])
            write_thread_name(out, worker);
    for (uint64_t i = 0; i < outcome->event_count; i++)
        if (is_known(&outcome->events[i]))
            write_event(out, &outcome->events[i]);
    fputs("\n]}\n", out);
}
