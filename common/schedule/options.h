/* What the scheduler can be asked for. */
#ifndef XSCHED_SCHEDULE_OPTIONS_H
#define XSCHED_SCHEDULE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum effort { EFFORT_FAST, EFFORT_DEFAULT, EFFORT_MAX };
enum objective { OBJECTIVE_CYCLES, OBJECTIVE_SIZE };
enum { MOST_WORD_PRICE = 1024 };

/* Every option that changes the rows, and no other. */
struct schedule_options {
#define OPTION(type, member, ...) type member;
#include "common/schedule/options.def"
#undef OPTION
};

#endif
