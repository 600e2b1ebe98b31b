#include "common/base/work.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"

#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SIZE = 16, LARGE_SIZE = 1 }; /* a block for each array, so that overruns are seen */
#else
enum { BLOCK_SIZE = 64 << 10, LARGE_SIZE = BLOCK_SIZE / 4 };
#endif
enum { CARVING = 16 };

struct block {
    struct block *older;
    alignas(CARVING) char bytes[];
};

static char *add_block(struct work *work, struct arena *arena, size_t size)
{
    struct block *block = block_allocate(sizeof *block + size);
    if (!block)
        work_out_of_memory(work);
    block->older = arena->newest;
    arena->newest = block;
    return block->bytes;
}

void *work_allocate(struct work *work, struct arena *arena, size_t count, size_t size)
{
    size *= count;
    if (size >= LARGE_SIZE)
        return add_block(work, arena, size);
    size = (size + CARVING - 1) / CARVING * CARVING;
    if (!arena->next || size > (size_t)(arena->end - arena->next)) {
        arena->next = add_block(work, arena, BLOCK_SIZE);
        arena->end = arena->next + BLOCK_SIZE;
    }
    arena->next += size;
    return arena->next - size;
}

void *work_zeroed(struct work *work, struct arena *arena, size_t count, size_t size)
{
    return memset(work_allocate(work, arena, count, size), 0, count * size);
}

void *work_copy(struct work *work, struct arena *arena, const void *items, size_t size)
{
    void *copy = work_allocate(work, arena, 1, size);
    return size ? memcpy(copy, items, size) : copy;
}

void *work_grow(struct work *work, const void *items, uint32_t *room, size_t size)
{
    size_t old = *room;
    *room = 2 * *room + 8;
    void *grown = work_allocate(work, &work->scratch, *room, size);
    return old ? memcpy(grown, items, old * size) : grown;
}

void arena_rewind(struct arena *arena, struct arena mark)
{
    while (arena->newest != mark.newest) {
        struct block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = mark;
}

void arena_free(struct arena *arena)
{
    arena_rewind(arena, (struct arena){0});
}

static void arena_adopt(struct arena *arena, struct arena *other)
{
    while (other->newest) {
        struct block *block = other->newest;
        other->newest = block->older;
        block->older = arena->newest;
        arena->newest = block;
    }
}

void work_abandon(struct work *work)
{
    longjmp(work->escape, 1);
}

void work_out_of_memory(struct work *work)
{
    error_no_memory(work->error);
    work_abandon(work);
}

/* Apart from its caller, since a longjmp leaves the locals beside a setjmp indeterminate. */
static bool attempt(struct work *work, work_task *task, void *argument, size_t index)
{
    if (setjmp(work->escape))
        return false;
    work_poll(work);
    task(work, argument, index);
    return true;
}

static bool run_task(const struct runner *runner, work_task *task, void *argument, size_t index,
                     struct arena *kept, struct error *error)
{
    struct work work = {.runner = runner, .error = error};
    bool done = attempt(&work, task, argument, index);
    if (done && kept)
        arena_adopt(kept, &work.kept);
    else
        arena_free(&work.kept);
    arena_free(&work.scratch);
    return done;
}

bool work_run(const struct runner *runner, work_task *task, void *argument, struct arena *kept,
              struct error *error)
{
    return run_task(runner, task, argument, 0, kept, error);
}

struct spread {
    const struct runner *runner;
    work_task *task;
    void *argument;
    struct task_end {
        struct arena kept;
        struct error error;
    } * ends;
};

static void run_spread_task(void *argument, size_t index)
{
    struct spread *spread = argument;
    struct task_end *end = &spread->ends[index];
    run_task(spread->runner, spread->task, spread->argument, index, &end->kept, &end->error);
}

void work_spread(struct work *work, size_t count, work_task *task, void *argument)
{
    struct spread spread = {work->runner, task, argument, ZEROED(work, struct task_end, count)};
    runner_for_each(work->runner, count, run_spread_task, &spread);
    for (size_t i = 0; i < count; i++)
        arena_adopt(&work->scratch, &spread.ends[i].kept);
    for (size_t i = 0; i < count; i++) {
        if (spread.ends[i].error.kind != ERROR_NONE) {
            *work->error = spread.ends[i].error;
            work_abandon(work);
        }
    }
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

void sort_keys(uint64_t *keys, size_t count)
{
    qsort(keys, count, sizeof *keys, compare_keys);
}
