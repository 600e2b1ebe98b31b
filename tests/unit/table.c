/* Row tables as bytes and as JSON. */
#include "common/base/util.h"
#include "common/json/print.h"
#include "common/rows/rows_reader.h"
#include "common/rows/rows_writer.h"
#include "common/table/stored.h"
#include "tests/support/json_text.h"
#include "tests/support/suite.h"

#define ROWS(members) "{'schema_version':1,'tile_count':2,'phases':[{'phase':5," members "}]}"
#define CYCLES "'event_cycles':33,'tile_event_cycles':[33,0],"
#define PROGRAMS "'programs':[[1084227613,2019885057,1134559232],[1134559232]]"
#define PATCHES(list) ",'repeat_patches':[[" list "],[]]"
#define PATCH "{'word_offset':1,'values':[2019885057,2019917825]}"

/* These bytes are released, so they must load for ever. */
static const uint32_t format_1[] = {
    0x54525358, 1,          2,          2,          4, 1, /* header */
    33,         0,          0,          0x80000,          /* cycles and bases */
    0,          3,          4,          0,          1, 1, /* starts of rows and of patches */
    1084227613, 2019885057, 1134559232, 1134559232,       /* words */
    1,          2019885057, 2019917825,                   /* the patch */
};

static struct row_table *sample(void)
{
    struct error error;
    struct row_table *table = table_load(format_1, sizeof format_1, &error);
    ck_assert_msg(table, "%s", error.message);
    return table;
}

static void assert_is_sample(struct row_table *table)
{
    uint32_t bytes[COUNT_OF(format_1)];
    ck_assert_ptr_nonnull(table);
    ck_assert_uint_eq(table_stored_size(table), sizeof bytes);
    table_store(table, bytes);
    ck_assert_mem_eq(bytes, format_1, sizeof bytes);
    ck_assert_uint_eq(table->horizon, 33);
    table_release(table);
}

static bool keep_table(void *context, uint32_t id, struct row_table *table, struct error *error)
{
    (void)error;
    ck_assert_uint_eq(id, 5);
    *(struct row_table **)context = table;
    return true;
}

static struct row_table *read_rows(const char *text, struct error *error)
{
    char *json = json_text(text);
    FILE *file = fmemopen(json, strlen(json), "r");
    struct row_table *table = NULL;
    if (!rows_read_file(file, keep_table, &table, NULL, error)) {
        table_release(table);
        table = NULL;
    }
    fclose(file);
    free(json);
    return table;
}

START_TEST(figures_count_words)
{
    struct row_table *table = sample();
    struct table_figures figures = table_figures(table);
    ck_assert_uint_eq(figures.row_words, 4);
    ck_assert_uint_eq(figures.maximum_row_words, 3);
    ck_assert_uint_eq(figures.patch_words, 1);
    assert_is_sample(table);
}
END_TEST

START_TEST(damage_is_refused_or_changes_the_fingerprint)
{
    struct error error;
    for (size_t size = 0; size < sizeof format_1; size++)
        ck_assert_ptr_null(table_load(format_1, size, &error));

    struct row_table *whole = sample();
    for (size_t bit = 0; bit < sizeof format_1 * 8; bit++) {
        uint32_t words[COUNT_OF(format_1)];
        memcpy(words, format_1, sizeof words);
        words[bit / 32] ^= 1U << bit % 32;
        struct row_table *table = table_load(words, sizeof words, &error);
        bool in_cycles = bit / 32 == 6 || bit / 32 == 7;
        ck_assert(!table || hash_equal(table_hash(table), table_hash(whole)) == in_cycles);
        ck_assert(!table || table->patch_offsets[0] < 3);
        table_release(table);
    }
    table_release(whole);
}
END_TEST

START_TEST(rows_read_back)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    struct row_table *table = sample();
    struct rows_writer writer = rows_write_begin(file, 2);
    rows_write_phase(&writer, 5, table, NULL);
    rows_write_end(&writer);
    fclose(file);
    table_release(table);

    struct error error;
    assert_is_sample(read_rows(text, &error));
    assert_is_sample(read_rows("\xef\xbb\xbf{'phases':[{'incoming_bases':[0,524288]" PATCHES(
                                   PATCH) ",\r\n'activities':[[{'words':3}],[]]," CYCLES PROGRAMS
                                          ",'phase':5}],'tile_count':2,'schema_version':1}",
                               &error));
    free(text);
}
END_TEST

START_TEST(bad_rows_name_the_cause)
{
    static const char *const cases[][2] = {
        {ROWS(CYCLES "'programs':[[1134559232]]"), "phase 5: programs has 1 entries for 2 tiles"},
        {ROWS(CYCLES "'programs':[[1134559232],[]]"), "phase 5: R1 tile 1: the row is empty"},
        {ROWS(CYCLES "'programs':[[4294967296],[1]]"),
         "instruction word 4294967296 is out of range"},
        {ROWS(CYCLES "'programs':[1,2]"), "a row must be a list, found a number"},
        {ROWS(PROGRAMS), "missing field \"event_cycles\""},
        {ROWS(CYCLES PROGRAMS ",'active':[true,true]"), "tile 1: active is true"},
        {ROWS(CYCLES PROGRAMS ",'active':[1,0]"), "must be true or false"},
        {ROWS(CYCLES PROGRAMS ",'incoming_bases':[]"), "incoming_bases has 0 entries"},
        {ROWS(CYCLES PROGRAMS PATCHES("{'word_offset':3,'values':[1]}")),
         "word_offset 3 is outside"},
        {ROWS(CYCLES PROGRAMS PATCHES("{'word_offset':1,'values':[]}")), "a patch has 0 values"},
        {ROWS(CYCLES PROGRAMS PATCHES(PATCH ",{'word_offset':0,'values':[1]}")), "before it has 2"},
        {ROWS(CYCLES PROGRAMS "},{'phase':5"), "duplicate phase id 5"},
        {"{'phases':[{'phase':5," CYCLES PROGRAMS "}],'tile_count':3}", "tile_count is 3"},
        {"{'schema_version':3}", "unknown schema_version 3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        ck_assert_ptr_null(read_rows(cases[i][0], &error));
        assert_contains(error.message, cases[i][1]);
    }
}
END_TEST

START_TEST(integers_print_as_printf_does)
{
    for (uint64_t power_of_2 = 1, power_of_10 = 1; power_of_2 <= UINT64_C(1) << 32;
         power_of_2 *= 2) {
        const uint32_t values[] = {(uint32_t)power_of_2 - 1, (uint32_t)power_of_2,
                                   (uint32_t)power_of_10 - 1, (uint32_t)power_of_10};
        char expected[64];
        snprintf(expected, sizeof expected, "[%u,%u,%u,%u]", values[0], values[1], values[2],
                 values[3]);
        struct printer printer;
        print_begin(&printer, NULL);
        print_list(&printer, values, COUNT_OF(values));
        printer.text[printer.size] = '\0';
        ck_assert_str_eq(printer.text, expected);
        power_of_10 *= power_of_10 < 1000000000 ? 10 : 1;
    }
}
END_TEST

int main(void)
{
    return RUN_TESTS("table", figures_count_words, damage_is_refused_or_changes_the_fingerprint,
                     rows_read_back, bad_rows_name_the_cause, integers_print_as_printf_does);
}
