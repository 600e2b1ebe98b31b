/*
 * What every pass runs in: memory that needs no freeing, and a way out.
 *
 * A pass never checks an allocation. Running out of memory, a cancel or a limit jumps straight
 * back to work_run, which frees the arenas, so a pass must own nothing else.
 */
#ifndef XSCHED_BASE_WORK_H
#define XSCHED_BASE_WORK_H

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/base/runner.h"

/* A zeroed arena is empty. A copy of one is a mark to rewind it to. */
struct arena {
    struct block *newest;
    char *next, *end;
};

struct work {
    struct arena scratch; /* freed when the work ends */
    struct arena kept;    /* handed to whoever started the work */
    const struct runner *runner;
    struct error *error;
    jmp_buf escape;
};

typedef void work_task(struct work *work, void *argument, size_t index);

/* Runs task(work, argument, 0). On success what it kept goes to `kept`, which may be NULL. */
bool work_run(const struct runner *runner, work_task *task, void *argument, struct arena *kept,
              struct error *error);

/* Runs tasks on the runner's threads. What they keep becomes this work's scratch. */
void work_spread(struct work *work, size_t count, work_task *task, void *argument);

/* Leaves through work_run, with the error that is already in work->error. */
_Noreturn void work_abandon(struct work *work);
_Noreturn void work_out_of_memory(struct work *work); /* likewise, with that error */

static inline void work_poll(struct work *work)
{
    if (runner_cancelled(work->runner)) {
        error_cancelled(work->error);
        work_abandon(work);
    }
}

void *work_allocate(struct work *work, struct arena *arena, size_t count, size_t size);
void *work_zeroed(struct work *work, struct arena *arena, size_t count, size_t size);

/* Moves a scratch array of `*room` items to one with more room. */
void *work_grow(struct work *work, const void *items, uint32_t *room, size_t size)
    __attribute__((returns_nonnull));

void arena_rewind(struct arena *arena, struct arena mark);
void arena_free(struct arena *arena);

#define NEW(work, type, count) ((type *)work_allocate(work, &(work)->scratch, count, sizeof(type)))
#define ZEROED(work, type, count) ((type *)work_zeroed(work, &(work)->scratch, count, sizeof(type)))
#define KEEP(work, type, count) ((type *)work_allocate(work, &(work)->kept, count, sizeof(type)))
#define KEEP_ZEROED(work, type, count) \
    ((type *)work_zeroed(work, &(work)->kept, count, sizeof(type)))

/* A growing scratch array, empty when zeroed. APPEND gives a pointer to the new item. */
#define LIST(type)            \
    struct {                  \
        type *items;          \
        uint32_t count, room; \
    }
#define APPEND(work, list)                                                               \
    ((list).count == (list).room                                                         \
         ? (void)((list).items =                                                         \
                      work_grow(work, (list).items, &(list).room, sizeof *(list).items)) \
         : (void)0,                                                                      \
     &(list).items[(list).count++])

#define NONE UINT32_MAX /* in place of any index */

/* Turns counts in starts[0..count) into offsets, and puts their sum in starts[count]. */
static inline void counts_to_starts(uint32_t *starts, uint32_t count)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t here = starts[i];
        starts[i] = sum;
        sum += here;
    }
    starts[count] = sum;
}

void *work_copy(struct work *work, struct arena *arena, const void *items, size_t size);

/* Sorts ascending. A key usually has a rank in its high half and an index in its low half. */
void sort_keys(uint64_t *keys, size_t count);

#endif
