/* What libxsched offers a planner: costs, progress, scratch, a tile map and a table budget. */
#include "tests/support/library_jobs.h"
#include "tests/support/phases.h"
#include "tests/support/suite.h"

START_TEST(a_cost_has_no_rows_and_knows_only_its_own_figures)
{
    xsched_session *session = one_worker();
    xsched_job *job = job_with(session, eight_words);
    xsched_job_set(job, XSCHED_OPTION_COST_ONLY, 1);
    ck_assert(!xsched_job_cost(job, 0) && !xsched_job_figure_name(job, 0, 0));
    ck_assert_int_eq(xsched_job_run(job), XSCHED_OK);
    const xsched_cost *cost = xsched_job_cost(job, 0);
    ck_assert(cost->phase == 5 && cost->row_words > 4 && cost->event_cycles >= 16);
    ck_assert(!xsched_job_rows(job, 0) && !xsched_job_cost(job, 1));
    ck_assert_int_eq(xsched_job_table_bytes(job, (xsched_table_bytes[4]){0}), XSCHED_INVALID);
    ck_assert(xsched_job_figure(job, 0, "horizonCycles").number == cost->event_cycles);
    ck_assert_uint_eq(xsched_job_figure(job, 0, "rowFingerprint").kind, XSCHED_FIGURE_NONE);
    ck_assert(xsched_job_figure(job, XSCHED_WHOLE_JOB, "totalEstimatedRowWords").number ==
              cost->row_words);
    ck_assert_uint_eq(xsched_job_figure(job, XSCHED_WHOLE_JOB, "totalRowWords").kind,
                      XSCHED_FIGURE_NONE);
    ck_assert_uint_eq(xsched_job_figure(job, 0, "nothing").kind, XSCHED_FIGURE_NONE);
    ck_assert_uint_eq(xsched_job_figure(job, 1, "horizonCycles").kind, XSCHED_FIGURE_NONE);
    xsched_job_free(job);
    xsched_session_free(session);
}

static void count_progress(void *last, size_t phases_done, size_t phase_count)
{
    ck_assert(phases_done > *(size_t *)last && phase_count == 50);
    *(size_t *)last = phases_done;
}

START_TEST(progress_only_rises_and_ends_at_the_last_phase)
{
    xsched_session *session = one_worker();
    xsched_job *job = xsched_job_create(session, 4);
    size_t last = 0;
    xsched_job_on_progress(job, count_progress, &last);
    for (uint32_t id = 0; id < 50; id++) {
        xsched_job_begin_phase(job, id);
        xsched_job_add_transfers(job,
                                 &(xsched_transfer){0, id + 1, XSCHED_WORD32, 1, &from, 1, &to}, 1);
    }
    ck_assert_int_eq(xsched_job_run(job), XSCHED_OK);
    ck_assert_uint_eq(last, 50);
    xsched_job_free(job);
    xsched_session_free(session);
}

/* A long message to tile 2, which can be paired only if its partner has somewhere to put a copy. */
static xsched_job *job_with_scratch_on(xsched_session *session, uint32_t tile)
{
    xsched_range ranges[8] = {0};
    ranges[tile] = (xsched_range){0xc8000, 16384};
    xsched_job *job = xsched_job_create(session, 8);
    xsched_job_set(job, XSCHED_OPTION_SELECT_WIDTHS, 1);
    xsched_job_set(job, XSCHED_OPTION_ACTIVITIES, 1);
    xsched_job_set_scratch(job, ranges, 8);
    xsched_job_begin_phase(job, 0);
    xsched_job_add_transfers(
        job,
        &(xsched_transfer){0, 2000, XSCHED_WORD32, 1, &from, 1, &(xsched_destination){2, 0x80000}},
        1);
    return job;
}

/* Frees the job. */
static uint32_t cycles_of(xsched_job *job)
{
    xsched_status status = xsched_job_run(job);
    ck_assert_msg(status == XSCHED_OK, "%s", xsched_job_error(job));
    uint32_t cycles = xsched_job_cost(job, 0)->event_cycles;
    xsched_job_free(job);
    return cycles;
}

START_TEST(scratch_serves_only_the_tile_that_has_it)
{
    xsched_session *session = one_worker();
    ck_assert_uint_lt(cycles_of(job_with_scratch_on(session, 3)), 1500);
    ck_assert_uint_gt(cycles_of(job_with_scratch_on(session, 6)), 2000);
    xsched_job *job = job_with_scratch_on(session, 3);
    xsched_job_set_scratch(job, NULL, 0);
    ck_assert_uint_gt(cycles_of(job), 2000);
    xsched_session_free(session);
}

START_TEST(scratch_moves_with_its_tile_in_a_remap)
{
    xsched_session *session = one_worker();
    xsched_job *job = job_with_scratch_on(session, 6);
    static const xsched_destination apart[] = {
        {5, 0x90000}, {6, 0x90000}, {4, 0x90000}, {7, 0x90000}};
    xsched_job_begin_phase(job, 1);
    xsched_job_add_transfers(job, &(xsched_transfer){0, 4000, XSCHED_WORD32, 1, &from, 2, apart},
                             1);
    xsched_job_add_transfers(job,
                             &(xsched_transfer){2, 4000, XSCHED_WORD32, 1, &from, 2, apart + 2}, 1);
    xsched_tile_map map;
    ck_assert_int_eq(xsched_remap(job, &(uint32_t){5}, 1, &map), XSCHED_OK);
    ck_assert(map.tiles[5] == 5 && map.tiles[6] == 4 && map.cycles_after < map.cycles_before);

    xsched_job_begin_phase(job, 2);
    xsched_job_add_transfers(
        job,
        &(xsched_transfer){5, 8, XSCHED_WORD32, 1, &from, 1, &(xsched_destination){4, 0xc8000}}, 1);
    expect_failure(job, XSCHED_INVALID, "phase 2: transfer 0");

    job = job_with(session, eight_words);
    xsched_remap(job, &(uint32_t){4}, 1, &map);
    expect_failure(job, XSCHED_INVALID, "tile 4 is pinned, but there are only 4 tiles");
    xsched_session_free(session);
}

/* The most that a tile needs of the generated mlp under a budget. */
static uint64_t fullest_tile(xsched_session *session, uint32_t budget)
{
    enum { TILES = 64 };
    struct phase_list list = generated_phases(
        (struct workload_options){.name = "mlp", .tile_count = TILES, .iterations = 3});
    xsched_job *job = xsched_job_create(session, TILES);
    xsched_job_set(job, XSCHED_OPTION_MAX_TABLE_BYTES, budget);
    for (size_t i = 0; i < list.count; i++)
        add_phase(job, list.items[i].id, list.items[i].phase);
    xsched_status status = xsched_job_run(job);
    ck_assert_msg(status == XSCHED_OK, "%s", xsched_job_error(job));
    for (size_t i = 0; i < list.count; i++)
        ck_assert(rows_are_right(xsched_job_rows(job, i), list.items[i].phase));
    xsched_table_bytes tiles[TILES];
    ck_assert_int_eq(xsched_job_table_bytes(job, tiles), XSCHED_OK);
    uint64_t most = 0;
    for (const xsched_table_bytes *tile = tiles; tile < tiles + TILES; tile++)
        if (tile->rows + tile->patches > most)
            most = tile->rows + tile->patches;
    phase_list_clear(&list);
    xsched_job_free(job);
    return most;
}

START_TEST(a_table_budget_holds_on_every_tile)
{
    xsched_session *session = one_worker();
    uint32_t budget = (uint32_t)fullest_tile(session, 0) - 8;
    ck_assert_uint_le(fullest_tile(session, budget), budget);
    xsched_session_free(session);
}

int main(void)
{
    return RUN_TESTS("library_planning", a_cost_has_no_rows_and_knows_only_its_own_figures,
                     progress_only_rises_and_ends_at_the_last_phase,
                     scratch_serves_only_the_tile_that_has_it,
                     scratch_moves_with_its_tile_in_a_remap, a_table_budget_holds_on_every_tile);
}
