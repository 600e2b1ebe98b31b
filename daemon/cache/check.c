#include "daemon/cache/check.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/util.h"
#include "daemon/cache/database.h"
#include "daemon/cache/folder.h"
#include "daemon/cache/pages.h"

enum {
    MAX_CPU_SECONDS = 600, /* against a loop of pages that point to each other */
    ROOM_TO_WRITE = 1 << 20,
    ROOM_TO_WORK = 32 << 20,    /* of memory, beside the maps of the file */
    MOST_UNWRITTEN = 256 << 20, /* a file may end before pages that its last commit freed again */
};

/* What a damaged file does to its reader. SIGPROF ends the time above. */
static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGPROF};

/* A search must find every entry that a scan does, or the keys are out of order. */
static int walk_table(MDB_txn *txn, MDB_dbi table)
{
    MDB_stat stat;
    MDB_cursor *cursor;
    unsigned flags;
    if (mdb_stat(txn, table, &stat) || mdb_dbi_flags(txn, table, &flags) || flags)
        return MDB_CORRUPTED;
    int code = mdb_cursor_open(txn, table, &cursor);
    if (code)
        return code;
    size_t count = 0;
    MDB_val key, value, found;
    while ((code = mdb_cursor_get(cursor, &key, &value, MDB_NEXT)) == 0 &&
           ++count <= stat.ms_entries && mdb_get(txn, table, &key, &found) == 0 &&
           found.mv_data == value.mv_data)
        continue;
    mdb_cursor_close(cursor);
    return code == MDB_NOTFOUND && count == stat.ms_entries ? 0 : MDB_CORRUPTED;
}

static int walk_named_table(MDB_txn *txn, MDB_val key)
{
    char name[32] = "";
    if (key.mv_size >= sizeof name)
        return DATABASE_FOREIGN;
    MDB_dbi table;
    int code = mdb_dbi_open(txn, memcpy(name, key.mv_data, key.mv_size), 0, &table);
    return code ? code : walk_table(txn, table);
}

/* Whatever tables it has, so that a file of an older format is checked before it is migrated. */
static int walk_tables(MDB_txn *txn)
{
    MDB_dbi root;
    MDB_cursor *cursor;
    int code = mdb_dbi_open(txn, NULL, 0, &root);
    if (!code)
        code = mdb_cursor_open(txn, root, &cursor);
    if (code)
        return code;
    MDB_val key;
    while (!code && mdb_cursor_get(cursor, &key, NULL, MDB_NEXT) == 0)
        code = walk_named_table(txn, key);
    mdb_cursor_close(cursor);
    return code;
}

static int read_all(MDB_env *env)
{
    MDB_txn *txn = NULL;
    uint32_t format = 0;
    int code = mdb_txn_begin(env, NULL, MDB_RDONLY, &txn);
    if (!code)
        code = format_read(txn, &format);
    if (!code && format > DATABASE_FORMAT)
        code = DATABASE_NEWER;
    if (!code)
        code = pages_audit(txn);
    if (!code)
        code = walk_tables(txn);
    return database_end(txn, code);
}

static int try_writing(const char *folder, size_t map_size)
{
    struct database database;
    MDB_txn *txn;
    int code = database_open(&database, folder, map_size, 1);
    if (!code)
        code = mdb_txn_begin(database.env, NULL, MDB_RDONLY, &txn);
    if (code)
        return code;
    struct store_usage usage = database_usage(&database, txn);
    mdb_txn_abort(txn);
    return usage.bytes > usage.file_bytes ? MDB_CORRUPTED : database_pulse(&database);
}

/* With this much room, no failure that follows comes from a limit on memory. */
static bool has_room(size_t file_size)
{
    size_t size = 2 * file_size + ROOM_TO_WORK;
    void *room = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return false;
    bool usable = mprotect(room, ROOM_TO_WORK, PROT_READ | PROT_WRITE) == 0;
    munmap(room, size);
    return usable;
}

static int open_to_examine(struct database *database, const char *folder, size_t file_size)
{
    MDB_envinfo info;
    int code = database_open_bare(database, folder);
    if (code == EINVAL || code == ENOMEM)
        return MDB_INVALID; /* mmap was given the sizes in a damaged header */
    if (code == MDB_INVALID &&
        pages_have_other_layout(open(folder_path(folder, DATA_FILE).text, O_RDONLY)))
        return MDB_VERSION_MISMATCH;
    if (code || (code = mdb_env_info(database->env, &info)) != 0)
        return code;
    return info.me_mapsize > file_size + MOST_UNWRITTEN ? MDB_INVALID : 0;
}

static int examine(const char *folder, bool to_write)
{
    size_t size = (size_t)folder_mark(folder).size;
    if (!has_room(size))
        return ENOMEM;
    struct database database;
    int code = open_to_examine(&database, folder, size);
    if (!code)
        code = read_all(database.env);
    database_close(&database);
    if (code || !to_write)
        return code;
    code = try_writing(folder, size + ROOM_TO_WRITE);
    return database_is_damaged(code) ? code : 0; /* a full disk still lets us read */
}

/* Death is an expected answer here: it needs no core file and no report. */
static void prepare_child(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t blocked; /* the daemon's handlers would write to descriptors that are closed here */
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        signal(fatal_signals[i], SIG_DFL);
        sigdelset(&blocked, fatal_signals[i]);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MAX_CPU_SECONDS}, NULL);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
}

static int verdict_of(pid_t child, const int *answer)
{
    int status;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return errno;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        if (WIFSIGNALED(status) && WTERMSIG(status) == fatal_signals[i])
            return DATABASE_KILLS_READER;
    return *answer;
}

static int ask_child(const char *folder, bool to_write)
{
    int *answer =
        mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answer == MAP_FAILED)
        return errno;
    *answer = DATABASE_UNCHECKED;
    pid_t child = fork();
    if (child == 0) {
        prepare_child();
        *answer = examine(folder, to_write);
        _exit(0);
    }
    int code = child < 0 ? errno : verdict_of(child, answer);
    munmap(answer, sizeof *answer);
    return code;
}

/* Damage kills every reader, and an accident only one. */
int check_database(const char *folder, bool to_write)
{
    int code = ask_child(folder, to_write);
    if (code == DATABASE_KILLS_READER || code == DATABASE_UNCHECKED)
        code = ask_child(folder, to_write);
    return code;
}
