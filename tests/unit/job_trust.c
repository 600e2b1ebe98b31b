/* Users of one cache, in a build where the hash of every key collides (mk/job.mk). */
#include "common/verify/verify.h"
#include "tests/support/job_rig.h"
#include "tests/support/suite.h"

static struct job *submit_as(struct rig *rig, uint32_t user, uint32_t transfers)
{
    rig->user = user;
    rig->options.want_tables = rig->options.want_phases = true;
    return SUBMIT(rig, transfers);
}

static bool gives_right_rows(struct job *job)
{
    struct error error;
    struct job_outcome *outcome = rig_outcome(job);
    const struct phase_result *result = &outcome->phases[0];
    bool right = verify_table(result->phase, result->table, &(struct runner){0}, &error);
    job_outcome_free(outcome);
    return right;
}

/* Without this, the tests below would pass in any build. */
START_TEST(the_keys_do_collide)
{
    struct rig rig;
    rig_open(&rig, 1);
    ck_assert(gives_right_rows(submit_as(&rig, 1, 20)));
    ck_assert(!gives_right_rows(submit_as(&rig, 1, 30)));
    rig_close(&rig);
}

START_TEST(what_one_user_stored_never_gives_another_wrong_rows)
{
    struct rig rig;
    rig_open(&rig, 2);
    for (int round = 0; round < 2; round++)
        for (uint32_t user = 0; user < 3; user++)
            ck_assert(gives_right_rows(submit_as(&rig, user, 20 + user)));
    ck_assert_uint_eq(rig.cache.searches, 3);
    rig_close(&rig);
}

START_TEST(nor_does_what_one_user_is_computing)
{
    for (uint32_t transfers = 20; transfers <= 21; transfers++) {
        struct rig rig;
        rig_open(&rig, 2);
        rig.cache.hold_writes = true;
        struct job *first = submit_as(&rig, 1, 20);
        WAIT_UNTIL(rig.cache.writes == 1);
        struct job *second = submit_as(&rig, 2, transfers);
        WAIT_UNTIL(engine_load(rig.engine).joins == 1);
        memory_cache_commit(&rig.cache);
        ck_assert(gives_right_rows(first));
        ck_assert(gives_right_rows(second));
        ck_assert_uint_eq(rig.cache.searches, transfers == 20 ? 1 : 2);
        rig_close(&rig);
    }
}

int main(void)
{
    return RUN_TESTS("job trust", the_keys_do_collide,
                     what_one_user_stored_never_gives_another_wrong_rows,
                     nor_does_what_one_user_is_computing);
}
