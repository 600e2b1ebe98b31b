/* The queue of a job's input, and the one task that works through it a slice at a time. */
#include "common/job/internal.h"

#include <stdlib.h>

#include "common/base/clock.h"

enum {
    FULL_BYTES = 2 << 20, /* the caller holds back from here until half of it has been read */
    PAUSE_MS = 10,
    PAUSED_JOBS_PER_MS = 8, /* the more that wait, the less often each looks */
};

enum piece_kind { PIECE_SNAPSHOT, PIECE_STORED, PIECE_PHASE };

struct input_piece {
    STAILQ_ENTRY(input_piece) link;
    enum piece_kind kind;
    uint32_t id;
    struct phase *phase;
    char *bytes;
    size_t size, read;
    size_t total; /* of the stored phase that this is a part of */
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

static void set_paused_locked(struct job *job, bool paused)
{
    struct engine_load *load = &job->engine->load;
    if (paused == job->intake.paused)
        return;
    job->intake.paused = paused;
    if (paused) {
        load->paused_jobs++;
        load->pauses++;
    } else {
        load->paused_jobs--;
    }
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
    size_t size = piece->size - piece->read;
    bool valid;
    if (piece->kind == PIECE_SNAPSHOT)
        valid = source_take_bytes(job, piece->bytes + piece->read, &size, error);
    else if (piece->kind == PIECE_STORED)
        valid = source_take_stored(job, piece->id, piece->total,
                                   (struct cache_bytes){piece->bytes, size}, error);
    else
        valid = source_take_phase(job, piece->id, phase_retain(piece->phase), error);
    piece->read += size;
    return valid;
}

/* While memory is short, a job holds one piece at a time. */
static size_t room_locked(const struct job *job)
{
    return budget_is_tight_locked(job->engine) ? 1 : FULL_BYTES;
}

static void remove_piece_locked(struct job *job, const struct input_piece *piece)
{
    struct intake *intake = &job->intake;
    STAILQ_REMOVE_HEAD(&intake->pieces, link);
    budget_charge_locked(job, &intake->queued_bytes, intake->queued_bytes - piece_memory(piece));
    if (intake->full && intake->queued_bytes <= room_locked(job) / 2) {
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
    bool used_up = piece && piece->read == piece->size;
    job_lock(job);
    budget_charge_locked(job, &job->intake.source_bytes, source_memory(&job->source));
    if (piece) {
        job->progress.bytes_read += piece->read - start;
    } else {
        job->progress.all_read = true;
        job_advance_locked(job);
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
    bool paused = wanted && !offered && piece && !budget_lets_read_locked(job);
    set_paused_locked(job, paused);
    uint32_t pause_ms = PAUSE_MS + job->engine->load.paused_jobs / PAUSED_JOBS_PER_MS;
    job_unlock(job);
    if (paused) {
        pool_submit_after(job->reading, task, pause_ms);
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
        budget_charge_locked(job, &intake->queued_bytes,
                             intake->queued_bytes + piece_memory(piece));
        intake->full |= intake->queued_bytes >= room_locked(job);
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

void job_feed_stored(struct job *job, uint32_t id, size_t total, void *bytes, size_t size)
{
    add_piece(job,
              (struct input_piece){
                  .kind = PIECE_STORED, .id = id, .bytes = bytes, .size = size, .total = total});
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
    *intake =
        (struct intake){.task = {.run = run_intake, .kind = TASK_LOOK_UP}, .idle_ns = clock_ns()};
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
