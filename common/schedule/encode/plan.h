/* A plan: which part of which transfer starts when. It holds no address. */
#ifndef XSCHED_SCHEDULE_ENCODE_PLAN_H
#define XSCHED_SCHEDULE_ENCODE_PLAN_H

#include "common/schedule/schedule.h"

enum { PLAN_FORMAT = 1, MESSAGE_PAIRED = 1 };

struct message {
    uint32_t transfer;
    int32_t start;          /* S */
    uint16_t offset, words; /* within the transfer */
    /*
     * MESSAGE_PAIRED or not, plus twice the index of the receivers in `subsets`. Index 0 stands
     * for all of the transfer's destinations.
     */
    uint32_t form;
};

/*
 * One block, which is also the stored form: the header, the messages, then the subsets. Each
 * port's messages are in the order of time. A subset is a count, then that many ascending ranks
 * among a transfer's destinations.
 */
struct plan {
    uint32_t format;
    uint32_t message_count, subset_size;
    struct plan_figures figures;
    struct message messages[];
};

static inline const uint16_t *plan_subsets(const struct plan *plan)
{
    return (const uint16_t *)(const void *)&plan->messages[plan->message_count];
}

static inline size_t plan_size(uint32_t message_count, uint32_t subset_size)
{
    return sizeof(struct plan) + message_count * sizeof(struct message) +
           subset_size * sizeof(uint16_t);
}

/* A message's receivers: the r-th is destination first + (ranks ? ranks[r] : r). */
struct audience {
    uint32_t first, count;
    const uint16_t *ranks;
};

static inline struct audience message_audience(const struct plan *plan, const struct phase *phase,
                                               const struct message *message)
{
    const struct transfer *transfer = &phase->transfers[message->transfer];
    if (message->form / 2 == 0)
        return (struct audience){transfer->first_destination, transfer->destination_count, NULL};
    const uint16_t *subset = &plan_subsets(plan)[message->form / 2];
    return (struct audience){transfer->first_destination, subset[0], subset + 1};
}

static inline uint32_t audience_destination(struct audience audience, uint32_t r)
{
    return audience.first + (audience.ranks ? audience.ranks[r] : r);
}

#endif
