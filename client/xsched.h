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
 * The library never exits, raises SIGPIPE or changes a signal's action. It prints only with
 * XSCHED_LOG=debug in the environment, and starts a process only in XSCHED_START_DAEMON. Its
 * threads block all signals, and its descriptors close on exec.
 *
 * Later releases only add to this header: functions, enum values, and fields at the end of
 * xsched_rows and xsched_cost. Tiles are logical, addresses are in bytes, and a word has 4 bytes.
 */
#ifndef XSCHED_H
#define XSCHED_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The library's release, such as "0.2.0". */
const char *xsched_version(void);

typedef enum xsched_status {
    XSCHED_OK = 0,
    XSCHED_INVALID = 1,   /* a bad transfer or argument, or a call out of order */
    XSCHED_LIMIT = 2,     /* valid, but past a limit, such as that of an option */
    XSCHED_NO_MEMORY = 3, /* here or in the daemon */
    XSCHED_SYSTEM = 4,    /* a system call failed */
    XSCHED_CANCELLED = 5,
    XSCHED_NO_DAEMON = 6, /* none could be reached, or it was lost */
    XSCHED_INTERNAL = 7,  /* a fault in xsched, such as rows that its verifier refused */
} xsched_status;

#define XSCHED_MAX_TILES 1472

/* Sessions: where jobs run. The rows are the same wherever that is. */

typedef struct xsched_session xsched_session;

typedef enum xsched_mode {
    XSCHED_DAEMON = 0,               /* in xschedd, with its cache */
    XSCHED_IN_PROCESS = 1,           /* on the session's own threads, with no cache */
    XSCHED_DAEMON_OR_IN_PROCESS = 2, /* in process for each job that finds no daemon, or loses it */

    /*
     * As xschedctl. If a socket is named, this is XSCHED_DAEMON. If not, it is the mode above, but
     * a job that finds no daemon first starts the xschedd on $PATH, which outlives the program.
     */
    XSCHED_START_DAEMON = 3,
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

/* `tile_count` is 1 to XSCHED_MAX_TILES. NULL when out of memory. */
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
    XSCHED_OPTION_COST_ONLY = 7,      /* switch: no rows, only xsched_job_cost(); stores nothing */

    /* Of any one tile's rows and patches, over all phases; 0, the default, for no limit. */
    XSCHED_OPTION_MAX_TABLE_BYTES = 8,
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

typedef struct xsched_range {
    uint32_t address, bytes; /* multiples of 4. With no bytes there is no range */
} xsched_range;

/*
 * Names memory that no tile needs during exchange, and that the rows may overwrite. Then
 * XSCHED_OPTION_SELECT_WIDTHS can pair more messages. There is one range for all tiles, or one for
 * each, and they are copied. The job fails when it runs if any transfer touches them.
 */
xsched_status xsched_job_set_scratch(xsched_job *job, const xsched_range *ranges, size_t count);

/*
 * Tags the job for `xschedctl status --by KEY`. Both strings are copied. Only a daemon reads
 * labels, so only a daemon refuses one that is past its limits.
 */
xsched_status xsched_job_add_label(xsched_job *job, const char *key, const char *value);

/*
 * xsched_job_run() calls this on its caller's thread, when it sees that more phases are done, and
 * so at the end. The function may call xsched_job_cancel(), and nothing else on this job.
 */
typedef void (*xsched_progress)(void *context, size_t phases_done, size_t phase_count);
xsched_status xsched_job_on_progress(xsched_job *job, xsched_progress progress, void *context);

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
    uint32_t words;  /* 1 or more, at either width; as many as fit tile memory */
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

/* Transfers as a column for each field, as array languages keep them. */
typedef struct xsched_columns {
    size_t count; /* of transfers */
    const uint32_t *sources, *words;
    const uint32_t *widths; /* NULL if all are XSCHED_WORD32 */

    /*
     * Transfer i has the entries from starts[i] up to starts[i + 1] of the lists that follow. If
     * the starts are NULL, it has entry i alone.
     */
    const uint32_t *source_address_starts;
    size_t source_address_count;
    const uint32_t *source_addresses;

    const uint32_t *destination_starts;
    size_t destination_count;
    const uint32_t *destination_tiles, *destination_addresses;
} xsched_columns;

/* As xsched_job_add_transfers(). */
xsched_status xsched_job_add_columns(xsched_job *job, const xsched_columns *columns);

/*
 * Ends the current phase, if any, and adds all the phases of a snapshot, plain or zstd. A job that
 * has no phase yet takes the snapshot's tile count. For any other the two must be equal.
 */
xsched_status xsched_job_load_file(xsched_job *job, const char *path);
xsched_status xsched_job_load_memory(xsched_job *job, const void *bytes, size_t size);

/*
 * Writes the transfers that the job has accepted as a snapshot, with a note of its options, for
 * `xschedctl submit` or for a bug report. It may be called at any time, also after a failure, and
 * leaves the job as it is: on XSCHED_SYSTEM, the cause is in errno.
 */
xsched_status xsched_job_write_file(const xsched_job *job, const char *path);

uint32_t xsched_job_tile_count(const xsched_job *job);
size_t xsched_job_phase_count(const xsched_job *job);

typedef struct xsched_tile_map {
    uint64_t cycles_before, cycles_after; /* of all phases together; it is never more after */
    uint32_t tiles[XSCHED_MAX_TILES];     /* by old number, the new one */
} xsched_tile_map;

/*
 * Ends the current phase, and renumbers the job's tiles so that it takes fewer cycles with its
 * options, as `xschedctl remap` does. Each tile's scratch moves with it, and the `pinned` tiles
 * stay. From here on the job has the new numbers, in its rows too. It schedules to measure, so it
 * waits, and can be cancelled, as xsched_job_run() can.
 */
xsched_status xsched_remap(xsched_job *job, const uint32_t *pinned, size_t pinned_count,
                           xsched_tile_map *map);

/* Schedules all the phases, in parallel, and waits. Only verified rows come back. */
xsched_status xsched_job_run(xsched_job *job);

/*
 * Makes xsched_job_run(), or a load, return XSCHED_CANCELLED soon, whether it has begun or not,
 * unless it is finishing anyway. Safe on any thread and in a signal handler, until the job is
 * freed.
 */
void xsched_job_cancel(xsched_job *job);

/* One line that names the place and the cause of the job's failure, or "". The job owns it. */
const char *xsched_job_error(const xsched_job *job);

/* One line on trouble that did not stop the job, such as why it ran in process, or "". */
const char *xsched_job_notice(const xsched_job *job);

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
 * past the last phase, or unless xsched_job_run() succeeded, or with XSCHED_OPTION_COST_ONLY.
 */
const xsched_rows *xsched_job_rows(const xsched_job *job, size_t index);

/* The memory that one tile needs for all of a job's phases. */
typedef struct xsched_table_bytes {
    uint64_t rows;    /* once equal rows share storage; the largest is `maximumTableBytes` */
    uint64_t patches; /* the values of Repeat patches, which need room as well */
} xsched_table_bytes;

/* Fills in an entry for each tile. XSCHED_INVALID if there are no rows. The job stays as it is. */
xsched_status xsched_job_table_bytes(const xsched_job *job, xsched_table_bytes *tiles);

/* Costs and figures: what a planner weighs. */

/* With XSCHED_OPTION_COST_ONLY the cycles and the words are estimates, which nothing verifies. */
typedef struct xsched_cost {
    uint32_t phase; /* its id */
    uint32_t event_cycles;
    uint32_t lower_bound_cycles;
    uint32_t row_words; /* over all tiles */
} xsched_cost;

/* As xsched_job_rows(), for any job that succeeded. */
const xsched_cost *xsched_job_cost(const xsched_job *job, size_t index);

typedef enum xsched_figure_kind {
    XSCHED_FIGURE_NONE = 0, /* there is no such figure, or this job does not know it */
    XSCHED_FIGURE_COUNT = 1,
    XSCHED_FIGURE_MILLISECONDS = 2,
    XSCHED_FIGURE_BOOLEAN = 3, /* `number` is 0 or 1 */
    XSCHED_FIGURE_TEXT = 4,
} xsched_figure_kind;

typedef struct xsched_figure {
    uint32_t kind; /* an xsched_figure_kind */
    double number; /* 0 for text */
    char text[64]; /* empty but for text */
} xsched_figure;

/* In place of a phase's index, for the figures of all phases together. */
#define XSCHED_WHOLE_JOB SIZE_MAX

/* A figure of a job that succeeded, under its key in the report of `xschedctl submit`. */
xsched_figure xsched_job_figure(const xsched_job *job, size_t index, const char *name);

/* The name of the `n`th figure that is known there, from 0, or NULL past the last. It is static. */
const char *xsched_job_figure_name(const xsched_job *job, size_t index, size_t n);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
