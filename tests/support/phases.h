/* Phases for tests. A failure here fails the test. */
#ifndef XSCHED_TESTS_PHASES_H
#define XSCHED_TESTS_PHASES_H

#include "common/snapshot/builder.h"
#include "common/snapshot/generate.h"

/* A zeroed list is empty. */
struct phase_list {
    struct listed_phase {
        uint32_t id;
        struct phase *phase;
    } * items;
    size_t count, room;
};

/* A phase_sink whose context is a list. */
bool phase_list_add(void *list, uint32_t id, struct phase *phase, struct error *error);
void phase_list_clear(struct phase_list *list);
void assert_same_phases(const struct phase_list *a, const struct phase_list *b);

struct phase_list generated_phases(struct workload_options options);

void add_unicast(struct phase_builder *builder, uint32_t source, uint32_t source_address,
                 uint32_t tile, uint32_t address, uint32_t words);
struct phase *finished_phase(struct phase_builder *builder);

#endif
