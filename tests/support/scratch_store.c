#include "tests/support/scratch_store.h"

#include <check.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

void scratch_store_create(struct scratch_store *scratch)
{
    const char *parent = getenv("TMPDIR");
    *scratch = (struct scratch_store){0};
    snprintf(scratch->folder, sizeof scratch->folder, "%s/xsched-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(scratch->folder));
    snprintf(scratch->data, sizeof scratch->data, "%s/data.mdb", scratch->folder);
}

static int remove_one(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file;
    (void)kind;
    (void)place;
    return remove(path);
}

void scratch_store_remove(struct scratch_store *scratch)
{
    scratch_store_close(scratch);
    ck_assert_int_eq(nftw(scratch->folder, remove_one, 1, FTW_DEPTH | FTW_PHYS), 0);
}

void scratch_store_unpack(const struct scratch_store *scratch, const char *fixtures)
{
    char path[PATH_MAX], piece[4096];
    snprintf(path, sizeof path, "%s/data.mdb.gz", fixtures);
    gzFile packed = gzopen(path, "r");
    FILE *plain = fopen(scratch->data, "we");
    ck_assert(packed && plain);
    for (int size; (size = gzread(packed, piece, sizeof piece)) > 0;)
        fwrite(piece, 1, (size_t)size, plain);
    ck_assert_int_eq(gzclose(packed), Z_OK);
    ck_assert_int_eq(fclose(plain), 0);
}

struct store *scratch_store_open(struct scratch_store *scratch, uint64_t size_limit)
{
    struct error error;
    scratch_store_close(scratch);
    scratch->store = store_open(scratch->folder, size_limit, 8, &scratch->counters, &error);
    ck_assert_msg(scratch->store, "%s", error.message);
    return scratch->store;
}

void scratch_store_close(struct scratch_store *scratch)
{
    store_close(scratch->store);
    scratch->store = NULL;
}
