/* Tries a database file in a child process, which may die of it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/cache/database.h"

/* The two tables that LMDB keeps for itself, and its two header pages. */
enum { FREE_LIST = 0, ROOT_TABLE = 1, HEADER_PAGES = 2 };

enum { MAX_CPU_SECONDS = 600 }; /* against a loop of pages that point to each other */

struct walk {
    MDB_txn *txn;
    size_t page_count, pages_seen;
    uint8_t *is_free; /* by page */
};

/* A page that is listed twice, or wrongly, would be handed out while it is in use. */
static int note_free_pages(struct walk *walk, MDB_val list)
{
    size_t count, page;
    if (list.mv_size < sizeof count)
        return MDB_CORRUPTED;
    memcpy(&count, list.mv_data, sizeof count);
    if (count >= list.mv_size / sizeof page)
        return MDB_CORRUPTED;
    for (size_t i = 1; i <= count; i++) {
        memcpy(&page, (const uint8_t *)list.mv_data + i * sizeof page, sizeof page);
        if (page < HEADER_PAGES || page >= walk->page_count || walk->is_free[page]++)
            return MDB_CORRUPTED;
    }
    walk->pages_seen += count;
    return 0;
}

static void touch_ends(MDB_val value)
{
    const volatile uint8_t *bytes = value.mv_data;
    if (value.mv_size) {
        (void)bytes[0];
        (void)bytes[value.mv_size - 1];
    }
}

static int walk_entry(struct walk *walk, MDB_dbi table, MDB_val key, MDB_val value)
{
    touch_ends(key);
    touch_ends(value);
    if (table == FREE_LIST)
        return note_free_pages(walk, value);
    MDB_val found;
    if (table != ROOT_TABLE &&
        (mdb_get(walk->txn, table, &key, &found) || found.mv_data != value.mv_data))
        return MDB_CORRUPTED;
    return 0;
}

static int walk_table(struct walk *walk, MDB_dbi table)
{
    MDB_stat stat;
    MDB_cursor *cursor;
    int code = mdb_stat(walk->txn, table, &stat);
    if (code || (code = mdb_cursor_open(walk->txn, table, &cursor)) != 0)
        return code;
    walk->pages_seen += stat.ms_branch_pages + stat.ms_leaf_pages + stat.ms_overflow_pages;
    size_t count = 0;
    MDB_val key, value;
    while (!code && (code = mdb_cursor_get(cursor, &key, &value, MDB_NEXT)) == 0)
        code = ++count > stat.ms_entries ? MDB_CORRUPTED : walk_entry(walk, table, key, value);
    mdb_cursor_close(cursor);
    if (code != MDB_NOTFOUND)
        return code;
    return count == stat.ms_entries ? 0 : MDB_CORRUPTED;
}

static int walk_all(const struct database *database)
{
    MDB_envinfo info;
    mdb_env_info(database->env, &info);
    struct walk walk = {.page_count = info.me_last_pgno + 1, .pages_seen = HEADER_PAGES};
    walk.is_free = calloc(walk.page_count, 1);
    int code = walk.is_free ? mdb_txn_begin(database->env, NULL, MDB_RDONLY, &walk.txn) : ENOMEM;
    MDB_dbi others[] = {FREE_LIST, ROOT_TABLE, database->meta, database->chunks, database->order};
    for (size_t i = 0; !code && i < sizeof others / sizeof *others; i++)
        code = walk_table(&walk, others[i]);
    for (size_t i = 0; !code && i < STORE_KINDS; i++)
        code = walk_table(&walk, database->heads[i]);
    free(walk.is_free);
    return database_end(walk.txn,
                        !code && walk.pages_seen != walk.page_count ? MDB_CORRUPTED : code);
}

static int examine(const char *folder, size_t map_size, unsigned readers)
{
    struct database database;
    int code = database_open(&database, folder, map_size, readers);
    if (code == EINVAL || code == ENOMEM) /* from sizes in a damaged header, given to mmap */
        return MDB_INVALID;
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
