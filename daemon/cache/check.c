/* Tries a database file in a child process, which may die of it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/cache/database.h"
#include "daemon/cache/pages.h"

enum { MAX_CPU_SECONDS = 600 }; /* against a loop of pages that point to each other */

/* A search must find every entry that a scan does, or the keys are out of order. */
static int walk_table(MDB_txn *txn, MDB_dbi table)
{
    MDB_stat stat;
    MDB_cursor *cursor;
    unsigned flags;
    if (mdb_stat(txn, table, &stat) || mdb_dbi_flags(txn, table, &flags) || flags ||
        mdb_cursor_open(txn, table, &cursor))
        return MDB_CORRUPTED;
    size_t count = 0;
    MDB_val key, value, found;
    int code;
    while ((code = mdb_cursor_get(cursor, &key, &value, MDB_NEXT)) == 0 &&
           ++count <= stat.ms_entries && mdb_get(txn, table, &key, &found) == 0 &&
           found.mv_data == value.mv_data)
        continue;
    mdb_cursor_close(cursor);
    return code == MDB_NOTFOUND && count == stat.ms_entries ? 0 : MDB_CORRUPTED;
}

static int walk_all(const struct database *database)
{
    MDB_txn *txn = NULL;
    int code = mdb_txn_begin(database->env, NULL, MDB_RDONLY, &txn);
    code = code ? code : pages_audit(txn);
    code = code ? code : walk_table(txn, database->chunks);
    code = code ? code : walk_table(txn, database->order);
    for (size_t i = 0; !code && i < STORE_KINDS; i++)
        code = walk_table(txn, database->heads[i]);
    if (!code) {
        struct store_usage usage = database_usage(database, txn);
        code = usage.bytes > usage.file_bytes ? MDB_CORRUPTED : 0;
    }
    return database_end(txn, code);
}

static bool could_map(size_t size)
{
    return mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static int examine(const char *folder, size_t map_size, unsigned readers)
{
    struct database database;
    int code = database_open(&database, folder, map_size, readers);
    if (code == EINVAL || (code == ENOMEM && could_map(map_size)))
        return MDB_INVALID; /* mmap was given the sizes in a damaged header */
    if (!code)
        code = walk_all(&database);
    if (code)
        return code;
    code = database_pulse(&database);
    return database_is_damaged(code) ? code : 0; /* a full disk still lets us read */
}

/* Death is an expected answer here: it needs no core file and no report. */
static void prepare_child(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_CPU_SECONDS, MAX_CPU_SECONDS});
    signal(SIGSEGV, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    signal(SIGFPE, SIG_DFL);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
}

int database_check(const char *folder, size_t map_size, unsigned readers, struct error *error)
{
    int *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        prepare_child();
        *shared = examine(folder, map_size, readers);
        _exit(0);
    }
    int status = 0;
    int code = child < 0 || waitpid(child, &status, 0) < 0 ? errno : *shared;
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
    if (status) {
        error_set(error, ERROR_SYSTEM, "reading it kills a process (%s)",
                  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exits");
        return MDB_CORRUPTED;
    }
    if (code)
        error_set(error, ERROR_SYSTEM, "%s", database_error(code));
    return code;
}
