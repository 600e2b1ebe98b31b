/* The model's arithmetic, against words that were recovered from real programs. */
#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/machine/memory.h"
#include "common/verify/decode.h"
#include "tests/support/suite.h"

START_TEST(a_unicast_has_the_known_words)
{
    struct site from = tile_site(0), to = tile_site(1286);
    ck_assert_uint_eq(word_delay(135), 0x40a00086);
    ck_assert_uint_eq(word_send(3, 0, site_direction(from, to)), 0x78400001);
    ck_assert_uint_eq(word_delayxpic((uint32_t)(135 + site_route(from, to)), 0), 0x641c0000);
    ck_assert_uint_eq(word_delayxpic(3, MUX_NEUTRAL), 0x64008640);
    ck_assert_uint_eq(word_delaypic((uint32_t)to.lag - 3, 0), 0x61800000);
    ck_assert_uint_eq(word_delay(3 + SETTLE_CYCLES), 0x40a00007);
}
END_TEST

START_TEST(a_paired_message_has_the_known_words)
{
    struct site from = tile_site(0), early = tile_site(2), late = tile_site(3);
    uint32_t direction = site_direction(from, early), lag = (uint32_t)early.lag;
    ck_assert_int_eq(31 + site_route(from, early), 1);
    ck_assert_int_eq(31 + site_route(from, late), 2);
    ck_assert_uint_eq(word_send(64, 0x50000 / 8, direction + SCTL_PAIRED), 0x7fe50005);
    ck_assert_uint_eq(word_delayxpic(1, MUX_PAIRED + (tile_physical(2) & 2)), 0x64002000);
    ck_assert_uint_eq(word_delaypic(lag - 1, PIC_FORMAT + direction), 0x61a40001);
    ck_assert_uint_eq(word_delaypic(lag, PIC_FORMAT + direction), 0x61ac0001);
    ck_assert_uint_eq(word_delaypic(2, 0x60000 / 4), 0x60098000);
    ck_assert_uint_eq(word_delayxpic(9, MUX_PAIRED + MUX_NEUTRAL), 0x64022640);
}
END_TEST

START_TEST(a_sendpicp_has_the_known_words)
{
    const uint32_t words[] = {0xf54a0109, 0x19015000};
    ck_assert_uint_eq(word_sendpicp(43, 0x14021, 1), words[0]);
    ck_assert_uint_eq(word_sendpicp_controls(MUX_NEUTRAL, 0x15000), words[1]);
    struct instruction decoded = instruction_decode(words, 2);
    ck_assert(decoded.opcode == OPCODE_SENDPICP && decoded.size == 2 && decoded.cycles == 43);
    ck_assert(decoded.item == 0x14021 && decoded.sctl == 1);
    ck_assert(decoded.mux == MUX_NEUTRAL && decoded.pic == 0x15000);
    ck_assert_int_eq(instruction_decode(words, 1).opcode, OPCODE_INVALID);
}
END_TEST

static uint32_t encode(struct instruction in)
{
    switch (in.opcode) {
    case OPCODE_DELAY:
        return word_delay(in.cycles);
    case OPCODE_DELAYPIC:
        return word_delaypic(in.cycles, in.pic);
    case OPCODE_DELAYXPIC:
        return word_delayxpic(in.cycles, in.mux);
    case OPCODE_SEND:
        return word_send(in.cycles, in.item, in.sctl);
    case OPCODE_SENDOFF:
        return word_sendoff(in.cycles, in.sctl);
    case OPCODE_SENDPIC:
        return in.has_mux ? word_sendpic_mux(in.cycles, in.mux)
                          : word_sendpic_pic(in.cycles, in.pic);
    case OPCODE_SENDPICP:
        return word_sendpicp(in.cycles, in.item, in.sctl);
    default:
        return OP_RETURN;
    }
}

/* So the decoder overlooks no bit. */
START_TEST(every_word_that_decodes_encodes_to_itself)
{
    uint32_t opcodes = 0, wrong = 0;
    for (uint64_t word = 0; word <= UINT32_MAX; word += 1021) {
        struct instruction decoded = instruction_decode((uint32_t[]){(uint32_t)word, 0}, 2);
        opcodes |= 1U << decoded.opcode;
        wrong += decoded.opcode != OPCODE_INVALID && encode(decoded) != word;
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(opcodes | 1U << OPCODE_RETURN, (2U << OPCODE_RETURN) - 1);
}
END_TEST

START_TEST(routes_keep_to_their_stated_range)
{
    int32_t least = 0, most = 0, quickest_write = MAX_ROUTE;
    for (uint32_t from = 0; from < MAX_TILES; from++) {
        ck_assert_uint_eq(tile_logical(tile_physical(from)), from);
        for (uint32_t to = 0; to < MAX_TILES; to++) {
            int32_t route = site_route(tile_site(from), tile_site(to));
            least = min_i32(least, route);
            most = max_i32(most, route);
            quickest_write = min_i32(quickest_write, route + tile_site(to).lag);
        }
    }
    ck_assert_int_eq(least, MIN_ROUTE);
    ck_assert_int_eq(most, MAX_ROUTE);
    ck_assert_int_gt(quickest_write, 0); /* the verifier's replay relies on this */
}
END_TEST

START_TEST(elements_double_in_size_at_0x80000)
{
    ck_assert_uint_eq(memory_elements(MEMORY_START, 4096), 1);
    ck_assert_uint_eq(memory_elements(MEMORY_START, 4097), 3);
    ck_assert_uint_eq(memory_elements(0x7fffc, 2), 3U << 12);
    ck_assert_uint_eq(memory_elements(0x80000, 8192), 1U << 13);
    ck_assert_uint_eq(memory_element(MEMORY_END - 1), ELEMENT_COUNT - 1);
    ck_assert_uint_eq(memory_element_start(14), 0x88000);
}
END_TEST

int main(void)
{
    return RUN_TESTS("machine", a_unicast_has_the_known_words, a_paired_message_has_the_known_words,
                     a_sendpicp_has_the_known_words, every_word_that_decodes_encodes_to_itself,
                     routes_keep_to_their_stated_range, elements_double_in_size_at_0x80000);
}
