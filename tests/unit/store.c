/* The store on bad days: other page sizes, killed checkers, other programs and older formats. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/util.h"
#include "daemon/cache/database.h"
#include "daemon/cache/folder.h"
#include "daemon/cache/pages.h"
#include "tests/support/scratch_store.h"
#include "tests/support/suite.h"

enum { LEAST_SIZE = 1 << 20, MOST_VALUE = 100000 };

/* Places in each of the two header pages of an LMDB file. */
enum { MAGIC_AT = 16, VERSION_AT = 20, PAGE_SIZE_AT = 40, HEADER_SIZE = 152 };

static struct store_name name_of(uint64_t number)
{
    return (struct store_name){{.subject.low = number}, number % STORE_KINDS};
}

static bool put(struct store *store, uint64_t number, size_t size)
{
    static uint8_t value[MOST_VALUE];
    memset(value, (int)number, size);
    return store_put(store, &(struct store_entry){name_of(number), value, size}, 1);
}

static bool has(struct store *store, uint64_t number)
{
    struct store_name name = name_of(number);
    struct cache_bytes value;
    if (!store_get(store, &name, &value))
        return false;
    ck_assert_uint_eq(((uint8_t *)value.data)[value.size - 1], (uint8_t)number);
    free(value.data);
    return true;
}

static void await(struct store *store, uint64_t number)
{
    while (!has(store, number))
        usleep(1000);
}

static void assert_nothing_set_aside(struct scratch_store *scratch)
{
    ck_assert_uint_eq(scratch->counters.values[COUNT_DAMAGED], 0);
    ck_assert_int_ne(access(folder_path(scratch->folder, DAMAGED_FILE).text, F_OK), 0);
}

static void assert_trouble(struct store *store, const char *cause)
{
    char line[PATH_MAX];
    ck_assert(store_trouble(store, line, sizeof line));
    assert_contains(line, cause);
}

/* Closed, with one entry, and due for a check. */
static void create_filled(struct scratch_store *scratch, uint64_t number)
{
    scratch_store_create(scratch);
    ck_assert(put(scratch_store_open(scratch, LEAST_SIZE), number, MOST_VALUE));
    scratch_store_close(scratch);
    ck_assert(folder_take_clean_note(scratch->folder));
}

static uint32_t word_at(const char *path, off_t at)
{
    uint32_t word;
    int fd = open(path, O_RDONLY);
    ck_assert_int_eq(pread(fd, &word, sizeof word, at), sizeof word);
    close(fd);
    return word;
}

static void write_at(const char *path, off_t at, const void *bytes, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    ck_assert_int_eq(pwrite(fd, bytes, size, at), (ssize_t)size);
    close(fd);
}

static void set_header_word(const char *path, off_t at, uint32_t word)
{
    write_at(path, at + word_at(path, PAGE_SIZE_AT), &word, sizeof word);
    write_at(path, at, &word, sizeof word);
}

static size_t read_whole(const char *path, uint8_t bytes[LEAST_SIZE])
{
    int fd = open(path, O_RDONLY);
    ssize_t size = read(fd, bytes, LEAST_SIZE);
    close(fd);
    ck_assert_int_gt(size, 0);
    return (size_t)size;
}

/* An empty file as LMDB makes it on a machine with such pages. It then keeps to their size. */
static void create_with_pages(struct scratch_store *scratch, uint32_t page_size)
{
    static uint8_t header[LEAST_SIZE];
    MDB_env *env;
    scratch_store_create(scratch);
    ck_assert_int_eq(mdb_env_create(&env), 0);
    ck_assert_int_eq(mdb_env_open(env, scratch->folder, MDB_NOLOCK, 0600), 0);
    mdb_env_close(env);
    read_whole(scratch->data, header);
    memcpy(header + PAGE_SIZE_AT, &page_size, sizeof page_size);
    ck_assert_int_eq(truncate(scratch->data, 0), 0);
    ck_assert_int_eq(truncate(scratch->data, 2 * (off_t)page_size), 0);
    write_at(scratch->data, 0, header, HEADER_SIZE);
    header[0] = 1; /* the page's number */
    write_at(scratch->data, page_size, header, HEADER_SIZE);
}

/* Where the machine's pages are 64 KiB, LMDB's are 32. */
START_TEST(every_page_size_works_at_the_least_size)
{
    for (uint32_t page_size = 4096; page_size <= 32768; page_size *= 2) {
        struct scratch_store scratch;
        create_with_pages(&scratch, page_size);
        struct store *store = scratch_store_open(&scratch, LEAST_SIZE);
        uint64_t number = 0;
        for (; number < 160; number++) {
            size_t size = 1 + number * 7919 % (number % STORE_KINDS ? 3000 : MOST_VALUE / 2);
            ck_assert_msg(put(store, number, size), "page size %u", page_size);
            for (uint64_t same_job = number - number % STORE_KINDS; same_job <= number; same_job++)
                ck_assert_msg(has(store, same_job), "page size %u", page_size);
        }
        ck_assert(!has(store, 0));
        scratch_store_close(&scratch);
        ck_assert(folder_take_clean_note(scratch.folder));
        ck_assert(has(scratch_store_open(&scratch, LEAST_SIZE), number - 1));
        ck_assert_uint_eq(word_at(scratch.data, PAGE_SIZE_AT), page_size);
        ck_assert_int_lt(folder_mark(scratch.folder).size, LEAST_SIZE);
        assert_nothing_set_aside(&scratch);
        scratch_store_remove(&scratch);
    }
}
END_TEST

/* What befalls the next checkers, each as it is forked. */
static struct {
    int count, signal, resource;
} accident;

static void suffer_accident(void)
{
    if (accident.count <= 0)
        return;
    if (!accident.signal) {
        setrlimit(accident.resource, &(struct rlimit){1 << 20, 1 << 20});
        return;
    }
    signal(accident.signal, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    raise(accident.signal);
}

static void count_fork(void)
{
    accident.count--;
}

static struct store *open_after(struct scratch_store *scratch, int count, int signal, int resource)
{
    create_filled(scratch, 1);
    accident.count = count;
    accident.signal = signal;
    accident.resource = resource;
    return scratch_store_open(scratch, LEAST_SIZE);
}

START_TEST(a_checker_that_dies_once_is_run_again)
{
    pthread_atfork(NULL, count_fork, suffer_accident);
    static const int signals[] = {SIGKILL, SIGSEGV};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct scratch_store scratch;
        ck_assert(has(open_after(&scratch, 1, signals[i], 0), 1));
        ck_assert_int_eq(accident.count, -1);
        assert_nothing_set_aside(&scratch);
        scratch_store_remove(&scratch);
    }
}
END_TEST

START_TEST(a_file_that_cannot_be_checked_waits_until_it_can)
{
    pthread_atfork(NULL, count_fork, suffer_accident);
    struct scratch_store killed, cramped, starved;
    assert_trouble(open_after(&killed, 2, SIGKILL, 0), "was killed");
    assert_trouble(open_after(&cramped, 2, 0, RLIMIT_AS), "cannot use the cache");
    assert_trouble(open_after(&starved, 2, 0, RLIMIT_DATA), "cannot use the cache");
    accident.count = 0;
    struct scratch_store *all[] = {&killed, &cramped, &starved};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        await(all[i]->store, 1);
        ck_assert(!store_trouble(all[i]->store, NULL, 0));
        assert_nothing_set_aside(all[i]);
        scratch_store_remove(all[i]);
    }
}
END_TEST

START_TEST(the_file_of_another_lmdb_is_left_alone)
{
    for (int longer_header = 0; longer_header < 2; longer_header++) {
        struct scratch_store scratch;
        create_filled(&scratch, 1);
        set_header_word(scratch.data, VERSION_AT, 3);
        if (longer_header) {
            set_header_word(scratch.data, MAGIC_AT + 8, word_at(scratch.data, MAGIC_AT));
            set_header_word(scratch.data, MAGIC_AT, 0);
        }
        struct file_mark before = folder_mark(scratch.folder);
        struct store *store = scratch_store_open(&scratch, LEAST_SIZE);
        ck_assert(!put(store, 2, 1));
        assert_trouble(store, "another version of LMDB");
        struct file_mark after = folder_mark(scratch.folder);
        ck_assert_mem_eq(&before, &after, sizeof after);
        assert_nothing_set_aside(&scratch);
        ck_assert(store_clear(store, &(struct error){0}) && put(store, 2, 1));
        scratch_store_remove(&scratch);
    }
}
END_TEST

static int audit_in_child(MDB_txn *txn)
{
    int status;
    pid_t child = fork();
    if (child == 0)
        _exit(pages_audit(txn) != 0);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
}

/* As with an LMDB that opens a file whose pages begin with something else than their number. */
START_TEST(the_audit_judges_only_the_layout_that_it_knows)
{
    struct scratch_store scratch;
    struct database database;
    MDB_txn *txn;
    create_filled(&scratch, 1);
    ck_assert_int_eq(database_open_to_read(&database, scratch.folder), 0);
    ck_assert_int_eq(mdb_txn_begin(database.env, NULL, MDB_RDONLY, &txn), 0);
    ck_assert_int_eq(audit_in_child(txn), 0);
    off_t page_size = (off_t)database.page_size;
    for (off_t at = 2 * page_size; at < folder_mark(scratch.folder).size; at += page_size)
        write_at(scratch.data, at, "????", 4);
    ck_assert_int_ne(audit_in_child(txn), 0);
    set_header_word(scratch.data, VERSION_AT, 3);
    ck_assert_int_eq(audit_in_child(txn), 0);
    mdb_txn_abort(txn);
    database_close(&database);
    scratch_store_remove(&scratch);
}
END_TEST

START_TEST(a_file_that_is_being_unpacked_is_waited_for)
{
    static uint8_t saved[LEAST_SIZE];
    struct scratch_store scratch;
    create_filled(&scratch, 1);
    size_t size = read_whole(scratch.data, saved);
    struct store *store = scratch_store_open(&scratch, LEAST_SIZE);
    ck_assert(store_clear(store, &(struct error){0}) && put(store, 2, 1));
    ck_assert_int_eq(truncate(scratch.data, 0), 0);
    for (size_t part = 0; part < 4; part++) {
        write_at(scratch.data, 0, saved, size * part / 4);
        ck_assert(!put(store, 3, 1) && !has(store, 2));
        assert_trouble(store, "another program");
    }
    write_at(scratch.data, 0, saved, size);
    await(store, 1);
    ck_assert(put(store, 3, 1) && !has(store, 2));
    assert_nothing_set_aside(&scratch);
    scratch_store_remove(&scratch);
}
END_TEST

START_TEST(a_file_that_was_replaced_unseen_gets_no_clean_note)
{
    struct scratch_store scratch, other;
    create_filled(&scratch, 1);
    create_filled(&other, 2);
    scratch_store_open(&scratch, LEAST_SIZE);
    ck_assert_int_eq(rename(other.data, scratch.data), 0);
    scratch_store_close(&scratch);
    ck_assert(!folder_take_clean_note(scratch.folder));
    scratch_store_remove(&scratch);
    scratch_store_remove(&other);
}
END_TEST

static bool read_flag(void *flag)
{
    return *(bool *)flag;
}

START_TEST(a_folder_that_is_no_longer_ours_is_left_alone)
{
    struct scratch_store scratch;
    bool ours = false;
    create_filled(&scratch, 1);
    struct store *store = scratch_store_open(&scratch, LEAST_SIZE);
    store_set_guard(store, read_flag, &ours);
    ck_assert_int_eq(unlink(scratch.data), 0);
    ck_assert(!put(store, 2, 1) && !store_clear(store, &(struct error){0}));
    ck_assert_int_ne(access(scratch.data, F_OK), 0);
    ours = true;
    ck_assert(put(store, 2, 1));
    scratch_store_remove(&scratch);
}
END_TEST

START_TEST(a_reader_follows_the_owner_and_changes_nothing)
{
    struct scratch_store scratch;
    struct error error;
    create_filled(&scratch, 1);
    struct file_mark before = folder_mark(scratch.folder);
    struct store *reader = store_open_read_only(scratch.folder, 8, &scratch.counters, &error);
    ck_assert(has(reader, 1) && !put(reader, 2, 1) && !store_clear(reader, &error));
    assert_trouble(reader, "read-only");
    struct file_mark after = folder_mark(scratch.folder);
    ck_assert_mem_eq(&before, &after, sizeof after);
    ck_assert(put(scratch_store_open(&scratch, LEAST_SIZE), 3, MOST_VALUE));
    await(reader, 3);
    store_close(reader);

    scratch_store_close(&scratch);
    ck_assert_int_eq(truncate(scratch.data, before.size / 2), 0);
    reader = store_open_read_only(scratch.folder, 8, &scratch.counters, &error);
    ck_assert(!has(reader, 1));
    store_close(reader);
    assert_nothing_set_aside(&scratch);
    scratch_store_remove(&scratch);
}
END_TEST

static int drop_order(MDB_txn *txn)
{
    MDB_dbi order;
    int code = mdb_dbi_open(txn, "order", 0, &order);
    return code ? code : mdb_drop(txn, order, 0);
}

static int run_out_of_room(MDB_txn *txn)
{
    (void)txn;
    return MDB_MAP_FULL;
}

/* As a later release with these steps would. Returns the format that the file then has. */
static uint32_t migrate(const char *folder, format_step *next, format_step *last, size_t *uses)
{
    format_step *steps[DATABASE_FORMAT + 2] = {[DATABASE_FORMAT] = next, last};
    struct database database;
    MDB_txn *txn;
    MDB_stat order;
    uint32_t format;
    ck_assert_int_eq(database_open(&database, folder, LEAST_SIZE, 1), 0);
    ck_assert_int_eq(mdb_txn_begin(database.env, NULL, 0, &txn), 0);
    database_end(txn, format_migrate(txn, steps, database.format, COUNT_OF(steps)));
    ck_assert_int_eq(mdb_txn_begin(database.env, NULL, MDB_RDONLY, &txn), 0);
    ck_assert_int_eq(format_read(txn, &format), 0);
    ck_assert_int_eq(mdb_stat(txn, database.order, &order), 0);
    *uses = order.ms_entries;
    mdb_txn_abort(txn);
    database_close(&database);
    return format;
}

START_TEST(a_migration_is_whole_or_not_at_all)
{
    struct scratch_store scratch;
    size_t uses;
    create_filled(&scratch, 1);
    ck_assert_uint_eq(migrate(scratch.folder, drop_order, run_out_of_room, &uses), DATABASE_FORMAT);
    ck_assert_uint_eq(uses, 1);
    ck_assert_uint_eq(migrate(scratch.folder, drop_order, drop_order, &uses), DATABASE_FORMAT + 2);
    ck_assert_uint_eq(uses, 0);
    scratch_store_remove(&scratch);
}
END_TEST

int main(void)
{
    return RUN_TESTS(
        "store", every_page_size_works_at_the_least_size, a_checker_that_dies_once_is_run_again,
        a_file_that_cannot_be_checked_waits_until_it_can, the_file_of_another_lmdb_is_left_alone,
        the_audit_judges_only_the_layout_that_it_knows, a_file_that_is_being_unpacked_is_waited_for,
        a_file_that_was_replaced_unseen_gets_no_clean_note,
        a_folder_that_is_no_longer_ours_is_left_alone,
        a_reader_follows_the_owner_and_changes_nothing, a_migration_is_whole_or_not_at_all);
}
