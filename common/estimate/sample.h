/*
 * A phase lasts as long as its latest component, and a program repeats a few patterns of component
 * all over the chip. So a sample has, of each pattern, only those that lie worst.
 */
#ifndef XSCHED_ESTIMATE_SAMPLE_H
#define XSCHED_ESTIMATE_SAMPLE_H

#include "common/estimate/survey.h"

/*
 * Makes a phase of about one in `share` of the components of each pattern, and at least one. It
 * gives NULL in `sample` if that would be nearly the whole.
 */
bool sample_phase(const struct survey *survey, uint32_t share, const struct runner *runner,
                  struct phase **sample, struct error *error);

#endif
