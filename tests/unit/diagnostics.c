/* The tile dump, and the attribution of messages that are not the snapshot's transfers. */
#include <stdlib.h>

#include "common/inspect/activities.h"
#include "common/inspect/dump.h"
#include "common/verify/verify.h"
#include "tests/support/sketch.h"
#include "tests/support/suite.h"

static struct phase *phase;
static struct row_table *table;
static struct error error;

static void assemble(struct sketch *sketch)
{
    table = sketch_table(sketch);
    phase = sketch_phase(sketch);
    free(sketch);
    ck_assert_msg(verify_table(phase, table, &(struct runner){0}, &error), "%s", error.message);
}

static void release(void)
{
    table_release(table);
    phase_release(phase);
}

static void assert_dump(uint32_t tile, const char *wanted)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    ck_assert(dump_tile(out, 7, phase, table, tile, &error));
    fclose(out);
    ck_assert_str_eq(text, wanted);
    free(text);
}

START_TEST(a_dump_shows_activities_and_every_operand)
{
    struct sketch *sketch = sketch_create(4);
    sketch_both(sketch, 31,
                (struct copy){.from = 0x50000,
                              .second_from = 0x58000,
                              .receivers = 3 << 2,
                              .to = 0x60000,
                              .words = 128,
                              .paired = true});
    assemble(sketch);
    assert_dump(0, "phase=7 logicalTile=0 transfer=0 Send cycles=31..95 memoryEnd=95 "
                   "address=0x50000 words=128\n"
                   "phase=7 logicalTile=0\n"
                   "    0  40a0001e           delay     cycles=0..31\n"
                   "    1  7fe50005           send      cycles=31..95 address=0x50000 sctl=5 "
                   "patch=0x50000,0x58000\n"
                   "    2  43a00000           return    cycles=95..95\n");
    assert_dump(1, "phase=7 logicalTile=1 transfer=0 PartnerBusy cycles=31..95 memoryEnd=95 "
                   "address=0x50000 words=128\n"
                   "phase=7 logicalTile=1\n"
                   "    0  40a0005e           delay     cycles=0..95\n"
                   "    1  43a00000           return    cycles=95..95\n");
    assert_dump(2, "phase=7 logicalTile=2 transfer=0 Receive cycles=56..120 memoryEnd=125 "
                   "address=0x60000 words=128\n"
                   "phase=7 logicalTile=2\n"
                   "    0  64002000           delayxpic cycles=0..1 listen=0 paired at=1\n"
                   "    1  61a40001           delaypic  cycles=1..54 format=1 at=54\n"
                   "    2  60098000           delaypic  cycles=54..56 pointer=0x60000 at=56\n"
                   "    3  64022640           delayxpic cycles=56..65 listen=neutral paired at=65\n"
                   "    4  61a40000           delaypic  cycles=65..118 format=0 at=118\n"
                   "    5  40a00006           delay     cycles=118..125\n"
                   "    6  43a00000           return    cycles=125..125\n");
    ck_assert(!dump_tile(stdout, 7, phase, table, 4, &error));
    release();
}
END_TEST

static void assert_transfers(const struct activities *activities, uint32_t tile, const char *wanted)
{
    char digits[16] = "";
    for (uint32_t i = activities->starts[tile]; i < activities->starts[tile + 1]; i++)
        digits[i - activities->starts[tile]] = (char)('0' + activities->list[i].transfer);
    ck_assert_str_eq(digits, wanted);
}

START_TEST(cut_joined_and_relayed_messages_find_their_transfers)
{
    struct sketch *sketch = sketch_create(6);
    const struct copy transfers[] = {
        {.from = 0x50000, .receivers = 1 << 3, .to = 0x70000, .words = 4},
        {.from = 0x50010, .receivers = 1 << 3, .to = 0x70010, .words = 4},
        {.from = 0x51000, .receivers = 3 << 2, .to = 0x60000, .words = 16},
    };
    const struct copy messages[] = {
        {.from = 0x51020, .receivers = 1 << 2, .to = 0x60020, .words = 8},
        {.from = 0x51000, .receivers = 1 << 2, .to = 0x60000, .words = 8},
        {.source = 2, .from = 0x60000, .receivers = 1 << 3, .to = 0x60000, .words = 16},
        {.from = 0x50000, .receivers = 1 << 3, .to = 0x70000, .words = 8},
    };
    for (uint32_t i = 0; i < 3; i++)
        sketch_transfer(sketch, transfers[i]);
    for (uint32_t i = 0; i < 4; i++)
        sketch_message(sketch, 100 * (i + 1), messages[i]);
    assemble(sketch);
    struct activities *activities = activities_create(phase, table, &error);
    ck_assert_ptr_nonnull(activities);
    assert_transfers(activities, 0, "220");
    assert_transfers(activities, 2, "222");
    assert_transfers(activities, 3, "20");
    activities_free(activities);
    release();
}
END_TEST

int main(void)
{
    return RUN_TESTS("diagnostics", a_dump_shows_activities_and_every_operand,
                     cut_joined_and_relayed_messages_find_their_transfers);
}
