/* Sorts a plan's messages by tile, and joins them with a phase's addresses. */
#ifndef XSCHED_SCHEDULE_ENCODE_TRAFFIC_H
#define XSCHED_SCHEDULE_ENCODE_TRAFFIC_H

#include "common/schedule/encode/row.h"

/* Where each tile's messages are in the plan. It lives in the work's scratch memory. */
struct message_index *message_index_create(struct work *work, const struct plan *plan,
                                           const struct phase *phase);

/* Sends and receives together. */
uint32_t message_index_count(const struct message_index *index, uint32_t tile);

/* In scratch memory. Different tiles may be gathered at once, each by a work of its own. */
struct row_traffic gather_traffic(struct work *work, const struct message_index *index,
                                  uint32_t tile);

#endif
