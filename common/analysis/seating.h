/*
 * Where on the chip each pair of partners goes. Tiles that listen together sit together, which
 * keeps their routes short and alike, and idle tiles sit last.
 */
#ifndef XSCHED_ANALYSIS_SEATING_H
#define XSCHED_ANALYSIS_SEATING_H

#include "common/analysis/partners.h"

/* Fills in to[old tile] with its new number. */
void seat_pairs(struct work *work, const struct partner_request *request, const uint32_t *partner,
                uint16_t *to);

#endif
