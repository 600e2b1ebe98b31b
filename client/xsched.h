/*
 * libxsched: schedules the exchange phases of an IPU program, for a compiler to link to.
 *
 *     xsched_session *session = xsched_session_create(XSCHED_DAEMON_OR_IN_PROCESS, NULL, 0);
 *     xsched_job *job = xsched_job_create(session, 1472);
 *     xsched_job_begin_phase(job, 0);
 *     xsched_job_add_transfers(job, transfers, transfer_count);
 *     if (xsched_job_run(job) == XSCHED_OK)
 *         load(xsched_job_rows(job, 0));
 *     else
 *         complain(xsched_job_error(job));
 *     xsched_job_free(job);
 *     xsched_session_free(session);
 *
 * Build with `pkg-config --cflags --libs xsched`.
 *
 * Errors. A job keeps its first failure, and every later call on it returns that one. A NULL
 * session or job counts as a failed allocation. So it is enough to check xsched_job_run().
 *
 * Threads. Any number of threads may share a session, each with jobs of its own. One thread at a
 * time may use a job, except that xsched_job_cancel() may be called from anywhere, and that a job
 * which has run may be read by all. A child of fork() must not use its parent's sessions.
 *
 * The library never exits, prints, raises SIGPIPE, changes a signal's action or starts a process.
 * Its threads block all signals, and its descriptors close on exec.
 *
 * Later releases only add to this header: functions, enum values, and fields at the end of
 * xsched_rows. Tiles are logical, addresses are in bytes, and a word has 4 bytes.
 */
#ifndef XSCHED_H
#define XSCHED_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The library's release, such as "0.1.0". */
const char *xsched_version(void);

typedef enum xsched_status {
    XSCHED_OK = 0,
    XSCHED_INVALID = 1,   /* a bad transfer or argument, or a call out of order */
    XSCHED_LIMIT = 2,     /* valid, but past a limit, XSCHED_OPTION_MAX_ROW_WORDS among them */
    XSCHED_NO_MEMORY = 3, /* here or in the daemon */
    XSCHED_SYSTEM = 4,    /* a system call failed */
    XSCHED_CANCELLED = 5,
    XSCHED_NO_DAEMON = 6, /* none could be reached, or it was lost */
    XSCHED_INTERNAL = 7,  /* a fault in xsched, such as rows that its verifier refused */
} xsched_status;

/* Sessions: where jobs run. The rows are the same wherever that is. */

typedef struct xsched_session xsched_session;

typedef enum xsched_mode {
    XSCHED_DAEMON = 0,               /* in xschedd, with its cache */
    XSCHED_IN_PROCESS = 1,           /* on the session's own threads, with no cache */
    XSCHED_DAEMON_OR_IN_PROCESS = 2, /* in process for each job that finds no daemon, or loses it */
} xsched_mode;

/*
 * `socket` is copied. If it is NULL, the daemon is found as xschedctl finds it: at $XSCHED_SOCKET,
 * or else at the user's socket and then the system's. `workers` is the number of threads for jobs
 * in process, or 0 for one a core. Connections and threads are made when a job first needs them,
 * and kept for later jobs. NULL when out of memory.
 */
xsched_session *xsched_session_create(xsched_mode mode, const char *socket, uint32_t workers);

/* Free its jobs first. Accepts NULL. */
void xsched_session_free(xsched_session *session);

/* Jobs: some phases, which are described, run once, and read. */

typedef struct xsched_job xsched_job;

/* `tile_count` is 1 to 1472. NULL when out of memory or descriptors. */
xsched_job *xsched_job_create(xsched_session *session, uint32_t tile_count);

/* Frees its rows too. Accepts NULL. */
void xsched_job_free(xsched_job *job);

/* Each is the flag of `xschedctl submit` that has its name. A switch is 0, the default, or 1. */
typedef enum xsched_option {
    XSCHED_OPTION_EFFORT = 0,         /* an xsched_effort */
    XSCHED_OPTION_OBJECTIVE = 1,      /* an xsched_objective: what to minimise first */
    XSCHED_OPTION_SELECT_WIDTHS = 2,  /* switch: choose each transfer's width; often much shorter */
    XSCHED_OPTION_KEEP_TRANSFERS = 3, /* switch: a message for each transfer, where rules allow */
    XSCHED_OPTION_MAX_ROW_WORDS = 4,  /* of any one row; 0, the default, for no limit */
    XSCHED_OPTION_NO_CACHE = 5,       /* switch: neither read nor write the daemon's cache */
    XSCHED_OPTION_ACTIVITIES = 6,     /* switch: fill in the activities of xsched_rows */
} xsched_option;

typedef enum xsched_effort {
    XSCHED_EFFORT_DEFAULT = 0,
    XSCHED_EFFORT_FAST = 1,
    XSCHED_EFFORT_MAX = 2,
} xsched_effort;

typedef enum xsched_objective {
    XSCHED_OBJECTIVE_CYCLES = 0,
    XSCHED_OBJECTIVE_SIZE = 1,
} xsched_objective;

/* At any time before the job runs. An option holds for all its phases. */
xsched_status xsched_job_set(xsched_job *job, xsched_option option, uint32_t value);

typedef enum xsched_width {
    XSCHED_WORD32 = 0,
    XSCHED_PAIRED64 = 1, /* even `words`, 8-byte aligned addresses, and whole pairs of receivers */
} xsched_width;

typedef struct xsched_destination {
    uint32_t tile;
    uint32_t address;
} xsched_destination;

typedef struct xsched_transfer {
    uint32_t source; /* a tile */
    uint32_t words;  /* 1 to 4148, at either width */
    uint32_t width;  /* an xsched_width */

    /* One, or one for each iteration of a Repeat loop; a shorter list keeps its last address. */
    uint32_t source_address_count;
    const uint32_t *source_addresses;

    /* Distinct tiles, in any order. The source may be one of them if there is another. */
    uint32_t destination_count;
    const xsched_destination *destinations;
} xsched_transfer;

/* Ends the phase before, if any. Ids are unique within a job, and only name phases in errors. */
xsched_status xsched_job_begin_phase(xsched_job *job, uint32_t id);

/*
 * Checks the transfers and copies them, arrays and all, to the end of the current phase. A phase
 * does what its transfers would do one after another, in that order.
 */
xsched_status xsched_job_add_transfers(xsched_job *job, const xsched_transfer *transfers,
                                       size_t count);

/* Schedules all the phases, in parallel, and waits. Only verified rows come back. */
xsched_status xsched_job_run(xsched_job *job);

/*
 * Makes xsched_job_run() return XSCHED_CANCELLED soon, whether it has begun or not, unless it is
 * finishing anyway. Safe on any thread and in a signal handler, until the job is freed.
 */
void xsched_job_cancel(xsched_job *job);

/* One line that names the place and the cause of the job's failure, or "". The job owns it. */
const char *xsched_job_error(const xsched_job *job);

/* Rows: what to load onto the tiles for one phase. */

typedef enum xsched_activity_kind {
    XSCHED_SEND = 0,
    XSCHED_RECEIVE = 1,
    XSCHED_PARTNER_BUSY = 2, /* the tile lends its lane to its partner's paired message */
} xsched_activity_kind;

/* One message at one tile, in the first iteration. A transfer that was split has several. */
typedef struct xsched_activity {
    uint32_t transfer; /* its index in the phase */
    uint32_t kind;     /* an xsched_activity_kind */
    uint32_t start_cycle, end_cycle;
    uint32_t memory_end_cycle; /* when its memory element is free again */
    uint32_t address, words;
} xsched_activity;

typedef struct xsched_rows {
    uint32_t phase; /* its id */
    uint32_t tile_count;
    uint32_t iterations;         /* the length of the longest list of source addresses, or 1 */
    uint32_t event_cycles;       /* the horizon: how long the phase lasts */
    uint32_t lower_bound_cycles; /* no schedule with these options is shorter */
    uint32_t reused;             /* 1 if the schedule was not computed for this phase */
    uint64_t fingerprint;        /* of rows, bases and patches; what `xschedctl get` takes */

    /* By tile. */
    const uint32_t *tile_event_cycles;
    const uint32_t *incoming_bases;

    /*
     * Tile t's row is words[row_starts[t]] up to words[row_starts[t + 1]]. An idle tile's has one
     * word, `return`.
     */
    const uint32_t *row_starts;
    const uint32_t *words;

    /*
     * Tile t has patches patch_starts[t] up to patch_starts[t + 1]. Before iteration i, patch p
     * sets word patch_offsets[p] of that tile's row to patch_values[p * iterations + i].
     */
    const uint32_t *patch_starts;
    const uint32_t *patch_offsets;
    const uint32_t *patch_values;

    /*
     * Tile t has activities[activity_starts[t]] up to activities[activity_starts[t + 1]], in order
     * of start. Both are NULL without XSCHED_OPTION_ACTIVITIES.
     */
    const uint32_t *activity_starts;
    const xsched_activity *activities;
} xsched_rows;

/*
 * The rows of the phase that was begun `index`th, from 0. They last until the job is freed. NULL
 * past the last phase, or unless xsched_job_run() succeeded.
 */
const xsched_rows *xsched_job_rows(const xsched_job *job, size_t index);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
