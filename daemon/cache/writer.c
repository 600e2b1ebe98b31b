#include "daemon/cache/writer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/job/records.h"
#include "common/table/stored.h"

enum {
    MAX_USES = 8192,
    USE_SAVE_SECONDS = 30,
    BATCH_WRITES = 256,
    BATCH_TABLE_BYTES = 16 << 20,
};

struct writer {
    struct store *store;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct cache_write *first, **last;
    bool stopping;
    size_t use_count;
    struct store_name uses[MAX_USES], saving[MAX_USES];
};

struct write_batch {
    struct cache_write *writes[BATCH_WRITES];
    void *tables[BATCH_WRITES];
    uint8_t solutions[BATCH_WRITES][SOLUTION_RECORD_SIZE];
    struct store_entry entries[STORE_KINDS * BATCH_WRITES];
    size_t write_count, entry_count, table_bytes;
};

static void add_entry(struct write_batch *batch, enum store_kind kind, const struct cache_key *key,
                      const void *data, size_t size)
{
    if (key && data)
        batch->entries[batch->entry_count++] = (struct store_entry){{*key, kind}, data, size};
}

/* What a value names goes in before it. */
static void add_write(struct write_batch *batch, struct cache_write *write)
{
    void *table = NULL;
    add_entry(batch, STORE_PLANS, write->shape, write->plan.data, write->plan.size);
    if (write->problem) {
        size_t size = table_stored_size(write->table);
        struct store_name name = table_name(write->solution->table, cache_key_user(write->problem));
        table = malloc(size);
        if (table)
            table_store(write->table, table);
        batch->table_bytes += size;
        add_entry(batch, STORE_TABLES, &name.key, table, size);
        uint8_t *solution = batch->solutions[batch->write_count];
        solution_store(write->solution, solution);
        add_entry(batch, STORE_PROBLEMS, write->problem, solution, SOLUTION_RECORD_SIZE);
    }
    add_entry(batch, STORE_FILES, write->file, write->record.data, write->record.size);
    batch->tables[batch->write_count] = table;
    batch->writes[batch->write_count++] = write;
}

/* Commits the first writes of a list, and returns the rest. */
static struct cache_write *commit_batch(struct store *store, struct cache_write *list)
{
    struct write_batch batch = {0};
    for (; list && batch.write_count < BATCH_WRITES && batch.table_bytes < BATCH_TABLE_BYTES;
         list = list->next)
        add_write(&batch, list);
    store_put(store, batch.entries, batch.entry_count);
    for (size_t i = 0; i < batch.write_count; i++) {
        free(batch.tables[i]);
        batch.writes[i]->done(batch.writes[i]);
    }
    return list;
}

static void await_work(struct writer *writer)
{
    while (!writer->first && !writer->stopping && !writer->use_count)
        pthread_cond_wait(&writer->changed, &writer->lock);
    struct timespec due = clock_timespec(clock_ns() + USE_SAVE_SECONDS * NS_PER_SECOND);
    while (!writer->first && !writer->stopping && writer->use_count < MAX_USES / 2 &&
           pthread_cond_clockwait(&writer->changed, &writer->lock, CLOCK_MONOTONIC, &due) !=
               ETIMEDOUT)
        continue;
}

static void *run(void *argument)
{
    struct writer *writer = argument;
    for (bool last_round = false; !last_round;) {
        pthread_mutex_lock(&writer->lock);
        await_work(writer);
        struct cache_write *list = writer->first;
        size_t use_count = writer->use_count;
        memcpy(writer->saving, writer->uses, use_count * sizeof *writer->uses);
        writer->first = NULL;
        writer->last = &writer->first;
        writer->use_count = 0;
        last_round = writer->stopping && !list;
        pthread_mutex_unlock(&writer->lock);

        store_touch(writer->store, writer->saving, use_count); /* before anything is evicted */
        while (list)
            list = commit_batch(writer->store, list);
    }
    return NULL;
}

struct writer *writer_start(struct store *store, struct error *error)
{
    struct writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        error_no_memory(error);
        return NULL;
    }
    writer->store = store;
    writer->last = &writer->first;
    pthread_mutex_init(&writer->lock, NULL);
    pthread_cond_init(&writer->changed, NULL);
    errno = pthread_create(&writer->thread, NULL, run, writer);
    if (!errno)
        return writer;
    error_set(error, ERROR_SYSTEM, "cannot start a thread: %m");
    free(writer);
    return NULL;
}

void writer_stop(struct writer *writer)
{
    if (!writer)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->stopping = true;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    free(writer);
}

void writer_queue(struct writer *writer, struct cache_write *write)
{
    write->next = NULL;
    pthread_mutex_lock(&writer->lock);
    *writer->last = write;
    writer->last = &write->next;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

/* A use that finds the list full is forgotten, which at worst evicts its entry early. */
void writer_note_use(struct writer *writer, const struct store_name *name)
{
    pthread_mutex_lock(&writer->lock);
    if (writer->use_count < MAX_USES)
        writer->uses[writer->use_count++] = *name;
    if (writer->use_count == 1 || writer->use_count == MAX_USES / 2)
        pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}
