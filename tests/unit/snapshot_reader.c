/* Every text is read whole and a byte at a time, and must give the same result both ways. */
#include <zstd.h>

#include "common/base/cpu.h"
#include "common/base/random.h"
#include "common/base/util.h"
#include "common/snapshot/writer.h"
#include "tests/support/json_text.h"
#include "tests/support/phases.h"
#include "tests/support/suite.h"

#define HEAD(version) "{'schema_version':" #version ",'tile_count':9,"
#define PHASES(transfers) "'phases':[{'phase':7,'transfers':[" transfers "]}]"
#define FROM "'source':1,'source_addresses':[524288],"
#define TO "'destinations':[[2,540672]]"
#define GOOD "{" FROM TO ",'words':8}"
#define SECOND(members) HEAD(4) PHASES(GOOD ",{" members "}") "}"
#define OBJECTS "'destinations':[{'tile':2,'address':540672}],'words':8"
#define PAIRED ",'words':8,'width':'Paired64'"

struct result {
    bool ok;
    struct error error;
    struct phase_list phases;
};

static struct result read_in_pieces(const char *bytes, size_t size, size_t piece,
                                    struct snapshot_options options)
{
    struct result result = {.ok = true};
    options.sink = phase_list_add;
    options.context = &result.phases;
    struct snapshot_reader *reader = snapshot_reader_create(&options, &result.error);
    for (size_t at = 0; result.ok && at < size; at += piece) {
        size_t length = size - at < piece ? size - at : piece;
        char *own = memcpy(malloc(length), bytes + at, length); /* so that overruns are seen */
        result.ok = snapshot_reader_feed(reader, own, length, &result.error);
        free(own);
    }
    result.ok = result.ok && snapshot_reader_finish(reader, &result.error);
    snapshot_reader_free(reader);
    return result;
}

static struct result read_bytes(const char *bytes, size_t size, struct snapshot_options options)
{
    struct result whole = read_in_pieces(bytes, size, size, options);
    struct result bytewise = read_in_pieces(bytes, size, 1, options);
    ck_assert_str_eq(whole.error.message, bytewise.error.message);
    assert_same_phases(&whole.phases, &bytewise.phases);
    phase_list_clear(&bytewise.phases);
    if (!whole.ok)
        phase_list_clear(&whole.phases);
    return whole;
}

static struct result read_text(const char *text, struct snapshot_options options)
{
    char *json = json_text(text);
    struct result result = read_bytes(json, strlen(json), options);
    free(json);
    return result;
}

static const struct snapshot_options usual;

START_TEST(spelling_changes_nothing)
{
    static const char *const texts[] = {
        HEAD(4) PHASES(GOOD) "}",
        HEAD(1) PHASES("{'source':1,'source_address':524288," OBJECTS "}") "}",
        HEAD(2) PHASES("{" FROM OBJECTS "}") "}",
        HEAD(3) PHASES("{" FROM OBJECTS ",'width':'Word32'}") "}",
        "\xef\xbb\xbf \r\n" HEAD(4) PHASES(GOOD) "}\r\n\r\n",
        "{'phases':[{'transfers':[{'words':8,'destinations':[{'address':540672,'tile':2}],"
        "'source_addresses':[524288],'source':1}],'phase':7}],'tile_count':9,'schema_version':3}",
        HEAD(4) PHASES("\r\n{\t'source' : 1 , 'source_addresses' : [ 524288 ] ,\n'destinations' :"
                       " [ [ 2 , 540672 ] ] , 'words' : 8 , 'width' : 'Word32' } ") " }",
        HEAD(4) PHASES("{" FROM TO ",'w\\u006frds':8,'width':'Word\\u00332'}") "}",
        HEAD(3) "'phase_labels':{'phases':[1.5e-3,-0,null,true,{'\xc3\xa9\\n':[]}]}," PHASES(
            "{'sources':[{},false],'':'\\'}'," FROM
            "'destinations':[{'tile':2,'note':{'tile':3},'address':540672}],'words':8}") "}",
    };
    struct phase_builder builder = {.tile_count = 9};
    struct phase_list expected = {0};
    add_unicast(&builder, 1, 524288, 2, 540672, 8);
    phase_list_add(&expected, 7, finished_phase(&builder), NULL);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct result result = read_text(texts[i], usual);
        ck_assert_msg(result.ok, "text %zu: %s", i, result.error.message);
        assert_same_phases(&result.phases, &expected);
        phase_list_clear(&result.phases);
    }
    phase_list_clear(&expected);
}
END_TEST

static const struct {
    const char *text, *place, *cause;
} bad_inputs[] = {
    {"", "line 1, column 1", "the input is empty"},
    {"[]", "line 1, column 1", "must be an object, found a list"},
    {"\xff\xfe{", "line 1, column 1", "UTF-8"},
    {HEAD(4) "\n\n  'phases':[]} x", "line 3, column 16", "text after the closing"},
    {HEAD(4) "\r\n'phases':[],}", "line 2, column 13", "expected a key in double quotes"},
    {HEAD(4) "'phases':[] 'x':1}", "column 48", "expected ',' or '}'"},
    {HEAD(4) "'x':[1,],'phases':[]}", "column 43", "expected a value, found ']'"},
    {HEAD(4) "'x':NaN,'phases':[]}", "column 40", "found 'NaN'"},
    {HEAD(4) "'x':'\\q','phases':[]}", "column 42", "expected an escape"},
    {HEAD(5) "'phases':[]}", "line 1", "unknown schema_version 5"},
    {HEAD(4) "'tile_count':9}", "line 1", "duplicate key \"tile_count\""},
    {"{'schema_version':4,'phases':[]}", "column 32", "missing field \"tile_count\""},
    {"{'tile_count':1473}", "line 1", "tile_count 1473 is out of range"},
    {"{'tile_count':0}", "line 1", "tile_count 0 is out of range"},
    {HEAD(4) "'phases':{}}", "column 45", "phases must be a list, found an object"},
    {HEAD(4) "'phases':[{'transfers':[]}]}", "phase at index 0", "missing field \"phase\""},
    {HEAD(4) "'phases':[{'phase':3}]}", "phase 3:", "missing field \"transfers\""},
    {HEAD(4) "'phases':[{'phase':3,'transfers':[]},{'phase':3}]}",
     "phase 3:", "duplicate phase id"},
    {"{" PHASES(GOOD) ",'tile_count':2,'schema_version':4}", "phase 7, transfer 0",
     "tile 2 is out of range (0 to 1)"},
    {"{" PHASES(GOOD) ",'tile_count':9,'schema_version':3}", "phase 7, transfer 0", "as objects"},
    {HEAD(4) PHASES("{" FROM OBJECTS "}") "}", "phase 7, transfer 0", "pairs, not objects"},
    {HEAD(1) PHASES("{" FROM OBJECTS "}") "}", "phase 7, transfer 0", "has one source_address"},
    {HEAD(2) PHASES("{" FROM "'destinations':[{'tile':2,'address':540672},"
                    "{'tile':3,'address':540672}]" PAIRED "}") "}",
     "phase 7, transfer 0", "Paired64 needs version 3"},
};

static const struct {
    const char *text, *cause;
} bad_transfers[] = {
    {SECOND(FROM TO), "missing field \"words\""},
    {SECOND("'source':1," TO ",'words':8"), "missing field \"source_addresses\""},
    {SECOND(FROM TO ",'words':8,'words':8"), "duplicate key \"words\""},
    {SECOND(FROM TO ",'words':8.0"), "words 8.0 is not an integer"},
    {SECOND(FROM TO ",'words':8E0"), "words 8E0 is not an integer"},
    {SECOND(FROM TO ",'words':08"), "leading zero"},
    {SECOND(FROM TO ",'words':-8"), "words -8 is out of range"},
    {SECOND(FROM TO ",'words':4294967304"), "words 4294967304 is out of range"},
    {SECOND(FROM TO ",'words':18446744073709551624"), "is out of range"},
    {SECOND(FROM TO ",'words':'8'"), "words must be an integer, found a string"},
    {SECOND(FROM TO ",'words':null"), "words must be an integer, found 'null'"},
    {SECOND(FROM TO ",'words':0"), "words 0 is out of range (1 to 159744)"},
    {SECOND(FROM TO ",'words':159745"), "words 159745 is out of range"},
    {SECOND(FROM TO ",'words':8,'width':'Word\\n64'"), "unknown width \"Word?64\""},
    {SECOND(FROM TO ",'words':8,'source_address':524288"), "not source_address"},
    {SECOND("'source':9,'source_addresses':[524288]," TO ",'words':8"), "source tile 9 is out of"},
    {SECOND("'source':1,'source_addresses':[]," TO ",'words':8"), "source_addresses is empty"},
    {SECOND("'source':1,'source_addresses':[524288,311292]," TO ",'words':8"),
     "source address 311292 is out of range"},
    {SECOND(FROM "'destinations':[],'words':8"), "destinations is empty"},
    {SECOND(FROM "'destinations':[[2]],'words':8"), "must be a pair"},
    {SECOND(FROM "'destinations':[[2,540672,0]],'words':8"), "must be a pair"},
    {SECOND(FROM "'destinations':[{'tile':2}],'words':8"), "missing field \"address\""},
    {SECOND(FROM "'destinations':[[9,540672]],'words':8"), "destination tile 9 is out of range"},
    {SECOND(FROM "'destinations':[[2,950244]],'words':8"), "address 950244 is out of range"},
    {SECOND(FROM "'destinations':[[2,4294967292]],'words':8"), "is out of range"},
    {SECOND(FROM "'destinations':[[2,540674]],'words':8"), "address 540674 is misaligned"},
    {SECOND(FROM "'destinations':[[2,540672],[3,540672],[2,557056]],'words':8"),
     "duplicate destination tile 2"},
    {SECOND(FROM "'destinations':[[1,557056]],'words':8"), "its own only destination"},
    {SECOND("'source':1,'source_addresses':[524288,589820],"
            "'destinations':[[1,600000],[2,540672]],'words':8"),
     "share a memory element"},
    {SECOND(FROM TO PAIRED), "tile 2 lacks its partner 3"},
    {SECOND(FROM "'destinations':[[2,540672],[3,540676]]" PAIRED), "multiple of 8"},
    {SECOND(FROM "'destinations':[[2,540672],[3,540672]],'words':7,'width':'Paired64'"), "even"},
    {SECOND("'source':8,'source_addresses':[524288],'destinations':[[2,540672],[3,540672]]" PAIRED),
     "partner of source tile 8"},
};

static void assert_refused(struct result result, enum error_kind kind, const char *place,
                           const char *cause)
{
    ck_assert_msg(!result.ok, "accepted, in place of: %s", cause);
    assert_contains(result.error.message, cause);
    assert_contains(result.error.message, place);
    ck_assert_int_eq(result.error.kind, kind);
}

START_TEST(bad_input_names_place_and_cause)
{
    for (size_t i = 0; i < COUNT_OF(bad_inputs); i++)
        assert_refused(read_text(bad_inputs[i].text, usual), ERROR_INPUT, bad_inputs[i].place,
                       bad_inputs[i].cause);
    for (size_t i = 0; i < COUNT_OF(bad_transfers); i++)
        assert_refused(read_text(bad_transfers[i].text, usual), ERROR_INPUT,
                       "phase 7, transfer 1: ", bad_transfers[i].cause);
}
END_TEST

START_TEST(every_prefix_is_truncated)
{
    char *json = json_text(HEAD(4) "'x':[true,-1.5e3,'\\u00e9']," PHASES(GOOD) "}");
    for (size_t size = 1; size < strlen(json); size++)
        assert_refused(read_bytes(json, size, usual), ERROR_INPUT, "line 1", "truncated JSON");
    free(json);
}
END_TEST

START_TEST(limits_are_exact_and_named)
{
    static const char text[] =
        HEAD(4) "'phases':[{'phase':0,'transfers':[" GOOD "]},{'phase':1,'transfers':[{'source':1,"
                "'source_addresses':[524288,524288],'destinations':[[2,540672],[3,540672]],"
                "'words':8}]}]}";
    static const char *const names[] = {"max-snapshot-bytes", "max-transfers",  "max-destinations",
                                        "max-phases",         "max-iterations", "max-nesting"};
    struct snapshot_limits limits = {sizeof text - 1, 2, 3, 2, 2, 6};
    uint64_t *fields[] = {&limits.bytes,  &limits.transfers,  &limits.destinations,
                          &limits.phases, &limits.iterations, &limits.nesting};
    const struct snapshot_options options = {.limits = &limits};
    struct result result = read_text(text, options);
    ck_assert(result.ok);
    phase_list_clear(&result.phases);
    char *json = json_text(text);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        --*fields[i];
        result = read_in_pieces(json, strlen(json), 16, options);
        phase_list_clear(&result.phases);
        assert_refused(result, ERROR_LIMIT, "", names[i]);
        ++*fields[i];
    }
    free(json);
}
END_TEST

START_TEST(selection_keeps_order_and_checks_the_rest)
{
    static const uint32_t ids[] = {2, 9, 2};
    struct snapshot_options options = {.selected = ids, .selected_count = 3};
    struct result result =
        read_text(HEAD(4) "'phases':[{'transfers':[" GOOD "],'phase':9},{'transfers':[" GOOD
                          "],'phase':4},{'phase':2,'transfers':[]}]}",
                  options);
    ck_assert_uint_eq(result.phases.count, 2);
    ck_assert_uint_eq(result.phases.items[0].id, 9);
    ck_assert_uint_eq(result.phases.items[1].phase->transfer_count, 0);
    phase_list_clear(&result.phases);
    assert_refused(read_text(HEAD(4) PHASES(GOOD) "}", options), ERROR_INPUT, "phase 2",
                   "not in the snapshot");
    assert_refused(read_text(SECOND(FROM TO ",'words':0"), options), ERROR_INPUT, "phase 7",
                   "words");
}
END_TEST

START_TEST(a_phase_comes_out_when_it_closes)
{
    struct phase_list list = {0};
    struct error error;
    atomic_bool cancel = false;
    struct snapshot_reader *reader = snapshot_reader_create(
        &(struct snapshot_options){.sink = phase_list_add, .context = &list, .cancel = &cancel},
        &error);
    char *start = json_text(HEAD(4) "'phases':[{'phase':7,'transfers':[" GOOD "]");
    ck_assert(snapshot_reader_feed(reader, start, strlen(start), &error));
    ck_assert_uint_eq(list.count, 0);
    size_t held = snapshot_reader_memory(reader);
    ck_assert(snapshot_reader_feed(reader, "}", 1, &error));
    ck_assert_uint_eq(list.count, 1);
    ck_assert_uint_lt(snapshot_reader_memory(reader), held);
    cancel = true;
    ck_assert(!snapshot_reader_feed(reader, "]}", 2, &error));
    ck_assert_int_eq(error.kind, ERROR_CANCELLED);
    snapshot_reader_free(reader);
    phase_list_clear(&list);
    free(start);
}
END_TEST

static char *written(const struct phase_list *list, uint32_t version, size_t *size)
{
    char *text;
    FILE *file = open_memstream(&text, size);
    struct snapshot_writer writer =
        snapshot_write_begin(file, version, list->items[0].phase->tile_count);
    for (size_t i = 0; i < list->count; i++)
        snapshot_write_phase(&writer, list->items[i].id, list->items[i].phase);
    snapshot_write_end(&writer);
    fclose(file);
    return text;
}

START_TEST(written_snapshots_read_back)
{
    uint64_t random = 1;
    for (uint32_t seed = 0; seed < 8; seed++) {
        struct phase_list list = generated_phases((struct workload_options){
            seed < 6 ? "random" : "vit", seed < 6 ? 99 : 0, 4000, seed == 5 ? 300 : 3, seed});
        size_t size;
        char *text = written(&list, 3 + seed % 2, &size);
        struct result result = read_in_pieces(text, size, 1 + random_below(&random, 9000), usual);
        ck_assert_msg(result.ok, "%s", result.error.message);
        assert_same_phases(&result.phases, &list);
        phase_list_clear(&result.phases);
        phase_list_clear(&list);
        free(text);
    }
}
END_TEST

START_TEST(zstd_frames_are_unpacked)
{
    struct phase_list list = generated_phases((struct workload_options){"mlp", 64, 3000, 1, 0});
    size_t size;
    char *text = written(&list, 3, &size), *packed = malloc(size);
    size_t first = ZSTD_compress(packed, size, text, 100, 1);
    size_t both = first + ZSTD_compress(packed + first, size - first, text + 100, size - 100, 1);
    struct result result = read_bytes(packed, both, usual);
    assert_same_phases(&result.phases, &list);
    phase_list_clear(&result.phases);

    assert_refused(read_bytes(packed, both - 1, usual), ERROR_INPUT, "", "truncated zstd data");
    struct snapshot_limits limits = SNAPSHOT_DEFAULT_LIMITS;
    limits.bytes = both;
    assert_refused(read_in_pieces(packed, both, both, (struct snapshot_options){.limits = &limits}),
                   ERROR_LIMIT, "", "max-snapshot-bytes");
    packed[first] ^= 1;
    assert_refused(read_in_pieces(packed, both, both, usual), ERROR_INPUT, "", "bad zstd data");
    phase_list_clear(&list);
    free(text);
    free(packed);
}
END_TEST

/* Scanning it again for each byte would take hours. */
START_TEST(a_long_value_in_small_pieces_is_read_in_time)
{
    enum { LENGTH = 1 << 21 };
    char *text;
    int size = asprintf(
        &text, "{\"x\":\"%*s\",\"schema_version\":4,\"tile_count\":1,\"phases\":[]}", LENGTH, "");
    ck_assert(read_in_pieces(text, (size_t)size, 1, usual).ok);
    free(text);
}
END_TEST

#define COMPACT(sources, destinations)                                           \
    "{'source':3,'source_addresses':[" sources "],'destinations':[" destinations \
    "],'words':20,'width':'Word32'}"
#define COMPACT_TWO(one) COMPACT("311296", one) "," COMPACT("950192", one) ","
#define COMPACT_FOUR(one) COMPACT_TWO(one) COMPACT_TWO(one)
#define COMPACT_TAIL(one) "\n" COMPACT_TWO(one) COMPACT("524288", one)
#define COMPACT_LIST(one, two) \
    COMPACT_FOUR(one) COMPACT("524288,524292", one "," two) "," COMPACT_TAIL(one)

/* The quick way leaves what is near the end of the text. */
#define FORTY_SPACES "                                        "
#define COMPACT_END "}" FORTY_SPACES FORTY_SPACES FORTY_SPACES FORTY_SPACES

static const char *const compact_texts[] = {
    HEAD(4) PHASES(COMPACT_LIST("[2,950192]", "[8,311296]")) COMPACT_END,
    HEAD(3) PHASES(COMPACT_LIST("{'tile':2,'address':950192}", "{'tile':8,'address':311296}"))
        COMPACT_END,
};

static void assert_same_without_vectors(const char *json, size_t size, const struct result *result)
{
    cpu_forbid_vectors(true);
    struct result portable = read_in_pieces(json, size, size, usual);
    cpu_forbid_vectors(false);
    ck_assert_str_eq(portable.error.message, result->error.message);
    if (result->ok)
        assert_same_phases(&portable.phases, &result->phases);
    phase_list_clear(&portable.phases);
}

/* Only a transfer that has come whole can be read the quick way, so a byte at a time none is. */
START_TEST(the_quick_way_agrees_on_every_changed_byte)
{
    for (size_t t = 0; t < COUNT_OF(compact_texts); t++) {
        char *json = json_text(compact_texts[t]);
        size_t size = strlen(json), accepted = 0;
        for (size_t at = 0; json[at] != ' '; at++) {
            char was = json[at];
            for (const char *other = "0139/:,.e] \xb0"; *other; other++) {
                json[at] = *other;
                struct result result = read_bytes(json, size, usual);
                assert_same_without_vectors(json, size, &result);
                accepted += result.ok;
                phase_list_clear(&result.phases);
            }
            json[at] = was;
        }
        ck_assert_uint_gt(accepted, 100);
        free(json);
    }
}
END_TEST

static char *long_compact_text(size_t *size)
{
    char *json;
    FILE *stream = open_memstream(&json, size);
    fputs("{\"schema_version\":4,\"tile_count\":1472,\"phases\":[{\"phase\":0,\"transfers\":[",
          stream);
    for (uint32_t i = 0; i < 200; i++) {
        fprintf(stream, "%s{\"source\":%u,\"source_addresses\":[%u],\"destinations\":[",
                i ? ",\n" : "", i / 9, 524288 + 8 * i);
        for (uint32_t k = 0; k <= (i % 50 == 49 ? 2 * i : 0); k++)
            fprintf(stream, "%s[%u,%u]", k ? "," : "", 990 + i / 7 + k, 600000 + 4 * i);
        fputs("],\"words\":32,\"width\":\"Word32\"}", stream);
    }
    fputs("]}]}", stream);
    fclose(stream);
    return json;
}

/* A long piece is read where it lies, but for its edges. Half of these texts have a fault. */
START_TEST(pieces_of_any_size_give_one_result)
{
    uint64_t seed = 5;
    size_t size;
    char *json = long_compact_text(&size);
    for (uint32_t round = 0; round < 60; round++) {
        uint32_t at = random_below(&seed, (uint32_t)size);
        char was = json[at];
        cpu_forbid_vectors(round % 4 < 2);
        if (round % 2)
            json[at] = 'x';
        struct result bytewise = read_in_pieces(json, size, 1, usual);
        struct result other = read_in_pieces(json, size, 150 + random_below(&seed, 12000), usual);
        ck_assert(round % 2 || other.ok);
        ck_assert_str_eq(other.error.message, bytewise.error.message);
        assert_same_phases(&other.phases, &bytewise.phases);
        phase_list_clear(&other.phases);
        phase_list_clear(&bytewise.phases);
        json[at] = was;
    }
    free(json);
}
END_TEST

START_TEST(the_quick_way_keeps_the_limits)
{
    for (uint64_t limit = 1; limit <= 9; limit++) {
        for (size_t which = 0; which < 3; which++) {
            struct snapshot_limits limits = SNAPSHOT_DEFAULT_LIMITS;
            uint64_t *fields[] = {&limits.transfers, &limits.destinations, &limits.iterations};
            const uint64_t needed[] = {8, 9, 2};
            *fields[which] = limit;
            struct result result =
                read_text(compact_texts[0], (struct snapshot_options){.limits = &limits});
            ck_assert_int_eq(result.ok, limit >= needed[which]);
            phase_list_clear(&result.phases);
        }
    }
}
END_TEST

#define TEN "0123456789"

START_TEST(labels_are_kept_as_sound_text)
{
    char *json = json_text(HEAD(4) "'phases':[],'phase_labels':{'9':'a\\\"b\\n','x':'no','1':[],"
                                   "'7':'\xc3\xa9\\u00e9\\ud83d\\ude00','3':'\xc3 \\ud83d\xc0\x80',"
                                   "'5':'" TEN TEN TEN TEN TEN TEN "ab\xc3\xa9'}}");
    struct error error;
    struct snapshot_reader *reader = snapshot_reader_create(&usual, &error);
    for (const char *at = json; *at; at++)
        ck_assert_msg(snapshot_reader_feed(reader, at, 1, &error), "%s", error.message);
    ck_assert(snapshot_reader_finish(reader, &error));
    ck_assert_str_eq(snapshot_reader_label(reader, 9), "a\"b?");
    ck_assert_str_eq(snapshot_reader_label(reader, 7), "\xc3\xa9\xc3\xa9\xf0\x9f\x98\x80");
    ck_assert_str_eq(snapshot_reader_label(reader, 3), "? ??");
    ck_assert_str_eq(snapshot_reader_label(reader, 5), TEN TEN TEN TEN TEN TEN "ab");
    ck_assert_str_eq(snapshot_reader_label(reader, 1), "");
    ck_assert_str_eq(snapshot_reader_label(reader, 0), "");
    snapshot_reader_free(reader);
    free(json);
}
END_TEST

/* A frame that is flushed before it ends does not know its size, so it names its whole window. */
static struct result read_with_window(int window_log)
{
    char *json = json_text(HEAD(4) PHASES(GOOD) "}"), packed[512];
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(packer, ZSTD_c_windowLog, 10);
    ZSTD_inBuffer in = {json, strlen(json), 0};
    ZSTD_outBuffer out = {packed, sizeof packed, 0};
    ZSTD_compressStream2(packer, &out, &in, ZSTD_e_flush);
    ck_assert_uint_eq(ZSTD_compressStream2(packer, &out, &in, ZSTD_e_end), 0);
    ZSTD_freeCCtx(packer);
    free(json);
    packed[5] = (char)((window_log - 10) << 3); /* RFC 8878's Window_Descriptor */
    return read_bytes(packed, out.pos, usual);
}

START_TEST(a_long_zstd_window_is_read_or_named)
{
    struct result result = read_with_window(28);
    ck_assert_msg(result.ok, "%s", result.error.message);
    phase_list_clear(&result.phases);
    result = read_with_window(29);
    ck_assert_int_eq(result.error.kind, ERROR_LIMIT);
    assert_contains(result.error.message, "zstd window is over the limit of 256 MiB");
}
END_TEST

int main(void)
{
    return RUN_TESTS("snapshot reader", spelling_changes_nothing, bad_input_names_place_and_cause,
                     every_prefix_is_truncated, limits_are_exact_and_named,
                     selection_keeps_order_and_checks_the_rest, a_phase_comes_out_when_it_closes,
                     written_snapshots_read_back, zstd_frames_are_unpacked,
                     the_quick_way_agrees_on_every_changed_byte, the_quick_way_keeps_the_limits,
                     pieces_of_any_size_give_one_result, labels_are_kept_as_sound_text,
                     a_long_zstd_window_is_read_or_named,
                     a_long_value_in_small_pieces_is_read_in_time);
}
