#include "client/cli/submission.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "client/channel/service.h"
#include "client/cli/progress.h"
#include "common/base/array.h"

enum { READY_HEAP = 256 << 20, CPUS_PER_HEAP = 4, DEFAULT_MMAP_MAX = 65536 };

/* Each pass frees what the next one needs, and pages given back must be faulted in again. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 2 * READY_HEAP);
}

/* Leaves the heap a free block that asks for huge pages. It costs nothing until it is touched. */
static void prepare_heap(void)
{
    mallopt(M_ARENA_MAX, 1 + (get_nprocs() - 1) / CPUS_PER_HEAP);
    if (mallopt(M_MMAP_MAX, 0))
        free(block_allocate(READY_HEAP));
    mallopt(M_MMAP_MAX, DEFAULT_MMAP_MAX);
}

struct session *submission_session(const struct submission *submission,
                                   const struct invocation *call)
{
    struct session_options options = {
        .socket = call->socket, .start = START_BESIDE_PROGRAM, .workers = submission->workers};
    if (submission->local)
        options.mode = SESSION_HERE;
    else if (submission->fallback_local)
        options.mode = SESSION_DAEMON_OR_HERE;
    keep_freed_memory();
    if (submission->local)
        prepare_heap();
    return session_create(&options);
}

static void print_notice(void *progress, const char *line)
{
    progress_erase(progress);
    command_warn(line);
}

static struct session_result run_job(const struct submission *submission,
                                     const struct invocation *call, const char *path,
                                     struct input *input, struct error *error)
{
    struct session *session = submission_session(submission, call);
    if (!session) {
        error_no_memory(error);
        return (struct session_result){0};
    }
    struct progress_line progress = progress_begin(input->size);
    struct session_job job = {
        .request = {&submission->options, path, submission->labels, submission->label_count},
        .input = input,
        .progress = progress.enabled ? progress_draw : NULL,
        .notice = print_notice,
        .context = &progress,
    };
    struct session_result result =
        session_submit_within(session, &job, submission->max_table_bytes, error);
    progress_erase(&progress);
    session_free(session);
    return result;
}

enum exit_status submission_run(const struct submission *submission, const struct invocation *call,
                                const char *path, struct job_outcome **outcome)
{
    submission_check(submission, call);
    struct input input;
    struct error error;
    struct session_result result = {0};
    if (input_open(&input, path, &error))
        result = run_job(submission, call, path, &input, &error);
    input_close(&input);
    *outcome = result.outcome;
    return result.outcome ? EXIT_DONE : submission_fail(path, result.no_daemon, &error);
}

enum exit_status submission_fail(const char *path, bool no_daemon, struct error *error)
{
    if (!no_daemon)
        error_prefix(error, "%s", submission_input_name(path));
    command_fail(error);
    return no_daemon ? EXIT_NO_DAEMON : EXIT_FAILED;
}

const char *submission_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}
