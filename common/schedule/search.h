/* Finds a draft for each of a problem's components. */
#ifndef XSCHED_SCHEDULE_SEARCH_H
#define XSCHED_SCHEDULE_SEARCH_H

#include "common/schedule/policy.h"

struct request {
    const struct problem *problem;
    const struct schedule_options *options;
    enum aim aim;
    float least_word_price; /* raises every candidate's, to make rows smaller */
};

struct finding {
    struct draft *drafts; /* by component */
    const char *strategy; /* of the latest component */
    int32_t horizon, first_horizon;
    uint32_t improvements;
};

struct finding search_problem(struct work *work, const struct request *request);

#endif
