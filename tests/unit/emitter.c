/* Whatever fails while a report is written, the emitter does not call it whole. */
#include <jansson.h>
#include <stdlib.h>

#include "common/report/emitter.h"
#include "tests/support/suite.h"

static int allocations_left;

static void *failing_malloc(size_t size)
{
    return allocations_left-- == 0 ? NULL : malloc(size);
}

/* Says whether the emitter calls its output whole. If it does, that must be so. */
static bool emit_object(const char *value)
{
    char text[64] = "";
    struct emitter emitter = {.out = fmemopen(text, sizeof text, "w"), .json = true};
    emit_open(&emitter, NULL, '{');
    emit_text(&emitter, "key", value);
    emit_close(&emitter, '}');
    struct error error;
    bool whole = emit_finish(&emitter, &error);
    fclose(emitter.out);
    if (whole)
        ck_assert_str_eq(text, "{\"key\": \"a\\\"b\"}\n");
    return whole;
}

START_TEST(each_failed_allocation_is_noticed)
{
    json_set_alloc_funcs(failing_malloc, free);
    int failures = 0;
    do
        allocations_left = failures++;
    while (!emit_object("a\"b"));
    json_set_alloc_funcs(malloc, free);
    ck_assert_int_ge(allocations_left, 0);
    ck_assert_int_gt(failures, 1);
}
END_TEST

START_TEST(bad_text_and_a_full_stream_are_noticed)
{
    ck_assert(!emit_object("\xff"));
    ck_assert(!emit_object("a text that is much too long for the stream's sixty-four bytes"));
}
END_TEST

int main(void)
{
    return RUN_TESTS("emitter", each_failed_allocation_is_noticed,
                     bad_text_and_a_full_stream_are_noticed);
}
