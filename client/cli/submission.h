/* Running a snapshot as `submit` does, in this process or through the daemon. */
#ifndef XSCHED_CLIENT_CLI_SUBMISSION_H
#define XSCHED_CLIENT_CLI_SUBMISSION_H

#include "client/channel/session.h"
#include "client/cli/command.h"

struct submission {
    struct job_options options;
    bool local, fallback_local;
    uint32_t workers;
    uint64_t max_table_bytes; /* 0 for no limit */
    const char **labels;      /* each KEY=VALUE */
    uint32_t label_count;

    bool effort_given, objective_given; /* these beat the flags that only imply a value */
    uint32_t *phase_ids;                /* what `options` points to */
    size_t phase_room, label_room;
};

/* The flags that say what to schedule, how and where. Their ids are from FLAG_SUBMISSION up. */
extern const struct flag submission_flags[];
enum { FLAG_SUBMISSION = 1024 };

struct submission submission_default(void);

/* Takes a flag of submission_flags that next_flag() returned. */
void submission_take_flag(struct submission *submission, const struct invocation *call, int id);

/* Exits if the flags do not go together. submission_run() calls it. */
void submission_check(const struct submission *submission, const struct invocation *call);

/* Says on stderr if a flag will have no effect. */
void submission_warn(const struct submission *submission);

/* Where the flags say that jobs run, for a command that has many. NULL when out of memory. */
struct session *submission_session(const struct submission *submission,
                                   const struct invocation *call);

/* `path` may be "-". Shows progress on a terminal, and prints its own errors. */
enum exit_status submission_run(const struct submission *submission, const struct invocation *call,
                                const char *path, struct job_outcome **outcome);

/* Prints why a job on this snapshot failed, and gives the exit status for that. */
enum exit_status submission_fail(const char *path, bool no_daemon, struct error *error);

const char *submission_input_name(const char *path); /* for messages */
void submission_free(struct submission *submission);

#endif
