/* Finds a draft for each of a problem's components. */
#ifndef XSCHED_SCHEDULE_SEARCH_SEARCH_H
#define XSCHED_SCHEDULE_SEARCH_SEARCH_H

#include "common/schedule/search/policy.h"

struct search_request {
    const struct problem *problem;
    const struct schedule_options *options;
    enum aim aim;
    int32_t rival; /* what another variant has reached, or 0 if this one must be searched in full */
    bool words_at_any_price; /* takes the smallest rows, however long */
    float least_word_price;  /* raises every candidate's, to make rows smaller */
};

struct chosen_drafts {
    struct draft *drafts; /* by component */
    const char *strategy; /* of the latest component */
    int32_t horizon, first_horizon;
    uint32_t improvements;
    int64_t words; /* of all rows, roughly */
};

struct search;

struct search *search_start(struct work *work, const struct search_request *request);

/* The best so far. It lasts until the next call. */
const struct chosen_drafts *search_choose(struct search *search);

/* Goes on, knowing where each draft of the choice really ended. False if it has had enough. */
bool search_revise(struct work *work, struct search *search, const int32_t *ends);

#endif
