/* What the scheduler can be asked for. */
#ifndef XSCHED_SCHEDULE_OPTIONS_H
#define XSCHED_SCHEDULE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum effort { EFFORT_FAST, EFFORT_DEFAULT, EFFORT_MAX };
enum objective { OBJECTIVE_CYCLES, OBJECTIVE_SIZE };

/* Every option that changes the rows, and no other. */
struct schedule_options {
    enum effort effort;
    enum objective objective;
    bool select_widths;
    bool keep_transfers;
    bool untuned;           /* every class of phase gets the policy table's default entry */
    uint32_t max_row_words; /* of any one row; 0 for no limit */
};

#endif
