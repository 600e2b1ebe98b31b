/*
 * The memory that jobs hold, and who may read on when that nears the budget.
 *
 * Reading is what makes memory grow, so it is reading that waits. An eighth of the budget is kept
 * for small jobs, which need not wait for large ones. And some memory is freed only when a job
 * ends, so one job always goes on: the oldest, and only as fast as the workers finish its phases. A
 * job whose client has gone quiet loses that turn to the next.
 */
#include "common/job/internal.h"

#include "common/base/clock.h"

enum {
    KEPT_SHARE = 8,   /* the part of the budget that is for small jobs */
    SMALL_SHARE = 16, /* and the part that one of them may hold */
    QUIET_MS = 250,
};

void budget_charge_locked(struct job *job, size_t *charged, size_t bytes)
{
    job->charged += bytes - *charged;
    job->engine->load.memory_bytes += bytes - *charged;
    *charged = bytes;
}

void budget_charge_phase_locked(struct phase_task *task)
{
    const struct answer *answer = &task->answer;
    size_t bytes = sizeof *task;
    if (task->phase)
        bytes += phase_memory(task->phase);
    if (task->ordered && task->ordered != task->phase)
        bytes += phase_memory(task->ordered);
    if (task->estimate)
        bytes += footprint_size(task->estimate);
    if (answer->footprint)
        bytes += footprint_size(answer->footprint);
    if (answer->table)
        bytes += table_memory(answer->table);
    if (answer->selected)
        bytes += phase_memory(answer->selected);
    budget_charge_locked(task->job, &task->charged, bytes);
}

bool budget_is_tight_locked(const struct engine *engine)
{
    return engine->load.memory_bytes > engine->memory_budget - engine->memory_budget / KEPT_SHARE;
}

static bool is_small(const struct job *job)
{
    return job->charged <= job->engine->memory_budget / SMALL_SHARE;
}

/* Queued input is left out, since a job that waits has some, and would keep others out. */
static uint64_t held_if_small(const struct job *job)
{
    return is_small(job) ? job->charged - job->intake.queued_bytes : 0;
}

static bool fits_among_the_small(const struct job *job)
{
    uint64_t held = 0;
    for (const struct job *other = TAILQ_FIRST(&job->engine->jobs); other;
         other = TAILQ_NEXT(other, link))
        held += held_if_small(other);
    return is_small(job) && held <= job->engine->memory_budget / KEPT_SHARE;
}

static bool keeps_its_turn(const struct job *job, uint64_t now)
{
    if (job->stopped)
        return false;
    return job->intake.busy || job->intake.ended ||
           now - job->intake.idle_ns < QUIET_MS * NS_PER_MS;
}

static bool has_the_turn(const struct job *job)
{
    uint64_t now = clock_ns();
    for (const struct job *older = TAILQ_FIRST(&job->engine->jobs); older != job;
         older = TAILQ_NEXT(older, link))
        if (keeps_its_turn(older, now))
            return false;
    return true;
}

bool budget_lets_read_locked(const struct job *job)
{
    if (!budget_is_tight_locked(job->engine) || fits_among_the_small(job))
        return true;
    if (!has_the_turn(job))
        return false;
    uint32_t unfinished = job->progress.phases_read - job->progress.phases_done;
    return job->policy.reads_first || unfinished < pool_load(job->engine->pool).workers;
}
