/*
 * A quicker way to do row_read, row_select and row_receive, with vector instructions, for a plain
 * row: one that keeps their rules, and has no patch and nothing paired. It gives exactly what they
 * would if the partner's row is plain too. Any other row it declines, and leaves them to judge.
 */
#ifndef XSCHED_VERIFY_PLAIN_ROW_H
#define XSCHED_VERIFY_PLAIN_ROW_H

#include "common/verify/row.h"

/* For this table's rows of up to so many words. NULL if the CPU or memory does not allow. */
struct plain_reader *plain_reader_create(const struct row_table *table, uint32_t words);
void plain_reader_free(struct plain_reader *reader); /* accepts NULL */

/* It needs none of the row's lists. On false, the row's timeline may hold blocks to free. */
bool plain_row_read(struct plain_reader *reader, struct row *row);

#endif
