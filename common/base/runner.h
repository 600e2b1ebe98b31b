/* What a long pass may ask of its caller: other threads, and whether to go on. */
#ifndef XSCHED_BASE_RUNNER_H
#define XSCHED_BASE_RUNNER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef void runner_task(void *argument, size_t index);

/* A zeroed runner works on the calling thread and is never cancelled. */
struct runner {
    /*
     * Runs task(argument, 0) to task(argument, count - 1), started in that order, on the calling
     * thread and any idle ones, and returns when all have ended. A task may call it again.
     */
    void (*spread)(void *context, size_t count, runner_task *task, void *argument);
    void *context;
    const atomic_bool *cancel;
};

static inline void runner_for_each(const struct runner *runner, size_t count, runner_task *task,
                                   void *argument)
{
    if (runner->spread && count > 1) {
        runner->spread(runner->context, count, task, argument);
        return;
    }
    for (size_t i = 0; i < count; i++)
        task(argument, i);
}

/* For a loop that may be too small to be worth waking a thread. */
static inline const struct runner *runner_if(const struct runner *runner, bool worthwhile)
{
    static const struct runner this_thread;
    return worthwhile ? runner : &this_thread;
}

static inline bool runner_cancelled(const struct runner *runner)
{
    return runner->cancel && atomic_load_explicit(runner->cancel, memory_order_relaxed);
}

#endif
