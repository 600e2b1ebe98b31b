/*
 * The queue of a job's input, and the one task that works through it a slice at a time.
 *
 * Past the memory budget, jobs stop reading. But some memory is freed only when a job ends, so one
 * job must go on: the oldest, and only as fast as the workers finish its phases. A job whose client
 * has gone quiet loses that turn to the next.
 */
#include "common/job/internal.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/snapshot/canonical.h"
#include "common/snapshot/reader.h"

enum {
    SLICE_BYTES = 256 << 10,
    FULL_BYTES = 2 << 20, /* the caller holds back from here until half of it has been read */
    PAUSE_MS = 10,
    QUIET_MS = 250,
};

enum piece_kind { PIECE_SNAPSHOT, PIECE_CANONICAL, PIECE_PHASE };

struct input_piece {
    STAILQ_ENTRY(input_piece) link;
    enum piece_kind kind;
    uint32_t id;
    struct phase *phase;
    char *bytes;
    size_t size, read;
};

static size_t piece_memory(const struct input_piece *piece)
{
    return sizeof *piece + piece->size;
}

static void piece_clear(const struct input_piece *piece)
{
    phase_release(piece->phase);
    free(piece->bytes);
}

static bool keeps_its_turn(const struct job *job, uint64_t now)
{
    if (job->stopped)
        return false;
    return job->intake.busy || job->intake.ended ||
           now - job->intake.idle_ns < QUIET_MS * NS_PER_MS;
}

static bool may_read_locked(const struct job *job)
{
    const struct engine *engine = job->engine;
    if (engine->load.memory_bytes <= engine->memory_budget)
        return true;
    uint64_t now = clock_ns();
    for (const struct job *older = TAILQ_FIRST(&engine->jobs); older != job;
         older = TAILQ_NEXT(older, link))
        if (keeps_its_turn(older, now))
            return false;
    /* The other pipelines finish no phase before all are read. */
    return job->options.pipeline != PIPELINE_DAG ||
           job->progress.phases_read - job->progress.phases_done < pool_load(engine->pool).workers;
}

static void set_paused_locked(struct job *job, bool paused)
{
    struct engine_load *load = &job->engine->load;
    if (paused == job->intake.paused)
        return;
    job->intake.paused = paused;
    load->paused_jobs = paused ? load->paused_jobs + 1 : load->paused_jobs - 1;
    load->pauses += paused;
}

static void look_up_offer(struct job *job)
{
    struct span span = span_begin(job->tracer, STAGE_LOOK_UP, NULL);
    job->outcome = file_record_find(job, job->intake.offer);
    span_end(&span);
    if (job->outcome)
        job_succeed(job);
    job_lock(job);
    job->intake.offered = false;
    job_wake_locked(job);
    job_unlock(job);
}

static bool read_slice(struct job *job, struct input_piece *piece, struct error *error)
{
    size_t start = piece->read;
    if (piece->kind == PIECE_SNAPSHOT) {
        piece->read = piece->size - start > SLICE_BYTES ? start + SLICE_BYTES : piece->size;
        return source_take_bytes(job, piece->bytes + start, piece->read - start, error);
    }
    struct phase *phase = piece->kind == PIECE_PHASE
                              ? phase_retain(piece->phase)
                              : phase_load(piece->bytes, piece->size, &job->limits, error);
    piece->read = piece->size;
    return source_take_phase(job, piece->id, phase, error);
}

static void remove_piece_locked(struct job *job, const struct input_piece *piece)
{
    struct intake *intake = &job->intake;
    STAILQ_REMOVE_HEAD(&intake->pieces, link);
    job_charge_locked(job, &intake->queued_bytes, intake->queued_bytes - piece_memory(piece));
    if (intake->full && intake->queued_bytes < FULL_BYTES / 2) {
        intake->full = false;
        job_wake_locked(job);
    }
}

/* A NULL piece is the end of the input. */
static void read_piece(struct job *job, struct input_piece *piece)
{
    struct error error;
    size_t start = piece ? piece->read : 0;
    struct span span = span_begin(job->tracer, STAGE_READ, NULL);
    bool valid = piece ? read_slice(job, piece, &error) : source_end(job, &error);
    span_end(&span);
    if (!valid) {
        job_fail(job, &error);
        return;
    }
    const struct snapshot_reader *reader = job->source.reader;
    bool used_up = piece && piece->read == piece->size;
    job_lock(job);
    job_charge_locked(job, &job->intake.reader_bytes, reader ? snapshot_reader_memory(reader) : 0);
    if (piece) {
        job->progress.bytes_read += piece->read - start;
    } else {
        job->progress.all_read = true;
        work_advance_locked(job);
    }
    if (used_up)
        remove_piece_locked(job, piece);
    job_unlock(job);
    if (used_up) {
        piece_clear(piece);
        free(piece);
    }
}

static bool has_work_locked(const struct job *job)
{
    const struct intake *intake = &job->intake;
    return !job->stopped && !job->progress.all_read &&
           (intake->offered || intake->ended || !STAILQ_EMPTY(&intake->pieces));
}

static void run_intake(struct pool_task *task)
{
    struct job *job = CONTAINER_OF(task, struct job, intake.task);
    struct intake *intake = &job->intake;
    job_lock(job);
    struct input_piece *piece = STAILQ_FIRST(&intake->pieces);
    bool wanted = has_work_locked(job), offered = intake->offered;
    bool paused = wanted && !offered && piece && !may_read_locked(job);
    set_paused_locked(job, paused);
    job_unlock(job);
    if (paused) {
        pool_submit_after(job->reading, task, PAUSE_MS);
        return;
    }
    if (wanted && offered)
        look_up_offer(job);
    else if (wanted)
        read_piece(job, piece);

    job_lock(job);
    bool more = intake->busy = has_work_locked(job);
    intake->idle_ns = clock_ns();
    if (more)
        job_submit_locked(job, job->reading, task);
    job_unlock(job);
    if (!more)
        job_drop(job);
}

static void start_task_locked(struct job *job)
{
    if (job->intake.busy || !has_work_locked(job))
        return;
    job->intake.busy = true;
    job->references++;
    job_submit_locked(job, job->reading, &job->intake.task);
}

static void add_piece(struct job *job, struct input_piece content)
{
    struct intake *intake = &job->intake;
    struct input_piece *piece = malloc(sizeof *piece);
    if (!piece) {
        struct error error;
        error_no_memory(&error);
        job_fail(job, &error);
    }
    job_lock(job);
    bool wanted = piece && !job->stopped && !intake->ended;
    if (wanted) {
        *piece = content;
        STAILQ_INSERT_TAIL(&intake->pieces, piece, link);
        job_charge_locked(job, &intake->queued_bytes, intake->queued_bytes + piece_memory(piece));
        intake->full |= intake->queued_bytes >= FULL_BYTES;
        start_task_locked(job);
    }
    job_unlock(job);
    if (!wanted) {
        piece_clear(&content);
        free(piece);
    }
}

void job_feed(struct job *job, void *bytes, size_t size)
{
    if (size == 0)
        free(bytes);
    else
        add_piece(job, (struct input_piece){.kind = PIECE_SNAPSHOT, .bytes = bytes, .size = size});
}

void job_feed_phase(struct job *job, uint32_t id, struct phase *phase)
{
    size_t size = phase_memory(phase);
    add_piece(job,
              (struct input_piece){.kind = PIECE_PHASE, .id = id, .phase = phase, .size = size});
}

void job_feed_canonical(struct job *job, uint32_t id, void *bytes, size_t size)
{
    add_piece(
        job, (struct input_piece){.kind = PIECE_CANONICAL, .id = id, .bytes = bytes, .size = size});
}

void job_end_input(struct job *job)
{
    job_lock(job);
    job->intake.ended = true;
    start_task_locked(job);
    job_unlock(job);
}

void job_offer_file(struct job *job, struct hash file)
{
    struct intake *intake = &job->intake;
    job_lock(job);
    bool untouched = !intake->busy && !intake->ended && job->progress.bytes_read == 0;
    if (untouched && job->cache && job_options_allow_file_hit(&job->options)) {
        intake->offer = file;
        intake->offered = true;
        start_task_locked(job);
    } else {
        job_wake_locked(job);
    }
    job_unlock(job);
}

void intake_init(struct intake *intake)
{
    *intake = (struct intake){.task.run = run_intake, .idle_ns = clock_ns()};
    STAILQ_INIT(&intake->pieces);
}

void intake_clear(struct intake *intake)
{
    for (struct input_piece *piece = STAILQ_FIRST(&intake->pieces), *next; piece; piece = next) {
        next = STAILQ_NEXT(piece, link);
        piece_clear(piece);
        free(piece);
    }
}
