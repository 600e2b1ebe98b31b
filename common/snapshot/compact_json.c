/*
 * Each function takes a place in the text and gives the place after what it read, or NULL. A number
 * is read as one 64-bit word. Every address in tile memory has six digits, so only the other
 * numbers make the next place wait for a load.
 */
#include "common/snapshot/compact_json.h"

#include <assert.h>

#include "common/base/bytes.h"
#include "common/base/lanes.h"
#include "common/base/quad.h"

_Static_assert(MEMORY_START >= 100000 && MEMORY_END <= 1000000, "addresses have six digits");
enum { ADDRESS_DIGITS = 6 };

/*
 * No function reads further than this from a place that it has compared with `last`. A whole
 * unicast has at most 123 bytes, and a number is loaded with eight.
 */
enum { MARGIN = 160 };

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

#define LITERAL(at, text) literal(at, text, sizeof(text) - 1)

ALWAYS_INLINE const char *literal(const char *at, const char *text, size_t size)
{
    return at && __builtin_expect(memcmp(at, text, size) == 0, 1) ? at + size : NULL;
}

/* A digit becomes its value. */
ALWAYS_INLINE uint64_t load_digits(const char *at)
{
    return load_u64(at) ^ EACH_BYTE('0');
}

/* The top bit of the first byte that is not a digit, and perhaps of some after it. */
ALWAYS_INLINE uint64_t non_digits(uint64_t digits)
{
    return ((digits + EACH_BYTE(0x80 - 10)) | digits) & EACH_BYTE(0x80);
}

/* Of eight digits, with the first in the lowest byte. */
ALWAYS_INLINE uint32_t digits_value(uint64_t digits)
{
    uint64_t twos = (digits * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    uint64_t fours = (twos * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (uint32_t)((fours * (UINT64_C(10000) << 32 | 1)) >> 32);
}

/* Up to four digits. The literal that follows refuses a fifth, and a fraction. */
ALWAYS_INLINE const char *short_number(const char *at, uint32_t *value)
{
    if (!at)
        return NULL;
    uint64_t digits = load_digits(at);
    unsigned count = (unsigned)__builtin_ctzll(non_digits(digits) | UINT64_C(0x80) << 32) / 8;
    bool leading_zero = (uint8_t)digits == 0 && count > 1;
    if (__builtin_expect(count == 0 || leading_zero, 0))
        return NULL;
    uint32_t four = (uint32_t)digits << (32 - 8 * count);
    uint32_t twos = (four * (10 << 8 | 1)) >> 8 & 0x00ff00ff;
    *value = (twos * (100 << 16 | 1)) >> 16;
    return at + count;
}

/* One with a leading zero is below tile memory, and so is refused by the checks. */
ALWAYS_INLINE const char *address(const char *at, uint32_t *value)
{
    if (!at)
        return NULL;
    uint64_t digits = load_digits(at) << (64 - 8 * ADDRESS_DIGITS);
    *value = digits_value(digits);
    return __builtin_expect(!non_digits(digits), 1) ? at + ADDRESS_DIGITS : NULL;
}

/* Without the bracket that closes it. */
ALWAYS_INLINE const char *destination(const char *at, bool pairs, struct destination *to)
{
    at = short_number(at, &to->tile);
    return address(pairs ? LITERAL(at, ",") : LITERAL(at, ",\"address\":"), &to->address);
}

ALWAYS_INLINE const char *open_transfer(const char *at, uint32_t *source, uint32_t *first_address)
{
    at = LITERAL(at, ",");
    if (at && *at == '\n')
        at++;
    at = short_number(LITERAL(at, "{\"source\":"), source);
    return address(LITERAL(at, ",\"source_addresses\":["), first_address);
}

ALWAYS_INLINE const char *open_destinations(const char *at, bool pairs)
{
    return pairs ? LITERAL(at, "],\"destinations\":[[")
                 : LITERAL(at, "],\"destinations\":[{\"tile\":");
}

ALWAYS_INLINE const char *close_transfer(const char *at, bool pairs, uint32_t *words)
{
    at = pairs ? LITERAL(at, "]],\"words\":") : LITERAL(at, "}],\"words\":");
    return LITERAL(short_number(at, words), ",\"width\":\"Word32\"}");
}

/* A transfer's text, and the offsets of its two addresses in it. */
struct unicast_text {
    const char *text;
    size_t read, write, size;
};

/* Of 16 to 48 bytes. Each of the three parts around a unicast's addresses has 21 to 41. */
ALWAYS_INLINE quad differences(const char *a, const char *b, size_t from, size_t to)
{
    size_t last = to - sizeof(quad), middle = (from + last) / 2;
    return (quad_load(a + from) ^ quad_load(b + from)) |
           (quad_load(a + middle) ^ quad_load(b + middle)) |
           (quad_load(a + last) ^ quad_load(b + last));
}

/* Most unicasts differ from the one before only in their addresses, and need no other parsing. */
ALWAYS_INLINE const char *add_lookalikes(struct unicast_text like, const char *last,
                                         struct unicast unicast, struct unicast_cursor *cursor)
{
    const char *text = like.text + like.size;
    for (; cursor->count < cursor->room && text <= last; text += like.size) {
        quad differing = differences(text, like.text, 0, like.read) |
                         differences(text, like.text, like.read + ADDRESS_DIGITS, like.write) |
                         differences(text, like.text, like.write + ADDRESS_DIGITS, like.size);
        if (!quad_is_zero(differing) || !address(text + like.read, &unicast.source_address) ||
            !address(text + like.write, &unicast.to.address) || !unicast_add(cursor, unicast))
            break;
    }
    return text;
}

#ifdef CPU_HAS_VECTOR_CODE

enum { COMPARED_BYTES = 4 * sizeof(lanes) };

/* A bit for each of 64 bytes that is as in the two vectors. */
LANES_INLINE uint64_t same_bytes(const char *text, const __m256i like[2])
{
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)text), like[0]);
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(text + 32)), like[1]);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

/* As address(), twice. */
LANES_INLINE bool two_addresses(const char *read, const char *write, struct unicast *unicast)
{
    __m128i text = _mm_set_epi64x((long long)load_u64(write), (long long)load_u64(read));
    __m128i digits =
        _mm_slli_epi64(_mm_sub_epi8(text, _mm_set1_epi8('0')), 64 - 8 * ADDRESS_DIGITS);
    __m128i excess = _mm_subs_epu8(digits, _mm_set1_epi8(9));
    __m128i twos = _mm_maddubs_epi16(digits, _mm_set1_epi16(1 << 8 | 10));
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
    __m128i both = _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    unicast->source_address = (uint32_t)_mm_cvtsi128_si32(both);
    unicast->to.address = (uint32_t)_mm_extract_epi32(both, 1);
    return _mm_testz_si128(excess, excess);
}

/* As add_lookalikes. */
VECTOR_CODE static const char *add_lookalikes_in_lanes(struct unicast_text like, const char *last,
                                                       struct unicast unicast,
                                                       struct unicast_cursor *result)
{
    assert(like.size <= COMPARED_BYTES);
    const __uint128_t digits = (1 << ADDRESS_DIGITS) - 1;
    __uint128_t fixed = ~(__uint128_t)0 >> (COMPARED_BYTES - like.size) &
                        ~(digits << like.read | digits << like.write);
    __m256i bytes[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        bytes[i] = _mm256_loadu_si256((const void *)(like.text + i * sizeof *bytes));
    struct unicast_cursor cursor = *result;
    const char *text = like.text + like.size;
    for (; cursor.count < cursor.room && text <= last; text += like.size) {
        __uint128_t same = same_bytes(text, bytes) | (__uint128_t)same_bytes(text + 64, bytes + 2)
                                                         << 64;
        if (fixed & ~same || !two_addresses(text + like.read, text + like.write, &unicast) ||
            !unicast_add(&cursor, unicast))
            break;
    }
    result->count = cursor.count;
    return text;
}

#endif

/* The commonest kind, from one address to one other tile, goes straight into the builder. */
ALWAYS_INLINE const char *add_unicasts(const char *text, const char *last, bool pairs,
                                       struct compact_terms *terms, struct phase_builder *builder)
{
    uint64_t most = terms->transfers < terms->destinations ? terms->transfers : terms->destinations;
    struct unicast_cursor cursor = phase_builder_open_unicasts(builder, most);
    while (cursor.count < cursor.room && text <= last) {
        struct unicast unicast;
        const char *read = open_transfer(text, &unicast.source, &unicast.source_address);
        const char *written = destination(open_destinations(read, pairs), pairs, &unicast.to);
        const char *at = close_transfer(written, pairs, &unicast.words);
        if (!at || !unicast_add(&cursor, unicast))
            break;
        struct unicast_text like = {text, (size_t)(read - text) - ADDRESS_DIGITS,
                                    (size_t)(written - text) - ADDRESS_DIGITS, (size_t)(at - text)};
#ifdef CPU_HAS_VECTOR_CODE
        if (cpu_has_vectors()) {
            text = add_lookalikes_in_lanes(like, last, unicast, &cursor);
            continue;
        }
#endif
        text = add_lookalikes(like, last, unicast, &cursor);
    }
    phase_builder_close_unicasts(builder, cursor);
    terms->transfers -= cursor.count;
    terms->destinations -= cursor.count;
    return text;
}

ALWAYS_INLINE const char *up_to(const char *at, const char *last)
{
    return at && at <= last ? at : NULL;
}

ALWAYS_INLINE const char *any_transfer(const char *at, const char *last, bool pairs,
                                       size_t iterations, struct scanned_transfer *room)
{
    size_t sources = 1, destinations = 1;
    at = open_transfer(up_to(at, last), &room->spec.source, &room->source_addresses[0]);
    while (at && *at == ',' && sources < iterations)
        at = up_to(address(at + 1, &room->source_addresses[sources++]), last);
    at = destination(open_destinations(at, pairs), pairs, &room->destinations[0]);
    while (destinations < MAX_TILES) {
        const char *next = pairs ? LITERAL(at, "],[") : LITERAL(at, "},{\"tile\":");
        if (!next)
            break;
        at = destination(up_to(next, last), pairs, &room->destinations[destinations++]);
    }
    room->spec.source_count = sources;
    room->spec.destination_count = destinations;
    return close_transfer(at, pairs, &room->spec.words);
}

ALWAYS_INLINE const char *add_transfers(const char *text, const char *last, bool pairs,
                                        struct compact_terms *terms, struct phase_builder *builder,
                                        struct scanned_transfer *room)
{
    struct transfer_spec *spec = &room->spec;
    struct error ignored;
    spec->paired = false;
    for (bool simple = true;; simple = spec->source_count == 1 && spec->destination_count == 1) {
        if (simple)
            text = add_unicasts(text, last, pairs, terms, builder);
        const char *at = any_transfer(text, last, pairs, terms->iterations, room);
        if (!at || !terms->transfers || spec->destination_count > terms->destinations ||
            !phase_builder_add(builder, spec, &ignored))
            return text;
        terms->transfers--;
        terms->destinations -= spec->destination_count;
        text = at;
    }
}

const char *compact_add_transfers(const char *text, const char *end, struct compact_terms *terms,
                                  struct phase_builder *builder, struct scanned_transfer *room)
{
    if (end - text < MARGIN)
        return text;
    return terms->pairs ? add_transfers(text, end - MARGIN, true, terms, builder, room)
                        : add_transfers(text, end - MARGIN, false, terms, builder, room);
}
