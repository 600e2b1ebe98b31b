#include "common/inspect/slack.h"

#include "common/base/util.h"
#include "common/verify/timeline.h"

struct port_walk {
    struct port_slack slack;
    uint32_t next_address;
};

static void add_interval(struct port_walk *walk, uint32_t start, uint32_t items, uint32_t address,
                         uint32_t words)
{
    struct port_slack *slack = &walk->slack;
    if (slack->transfers++) {
        slack->internal_gap_cycles += start - slack->end;
        slack->largest_gap = max_u32(slack->largest_gap, start - slack->end);
        slack->address_discontinuities += address != walk->next_address;
    }
    slack->payload_cycles += items;
    slack->end = start + items;
    walk->next_address = address + words * WORD_BYTES;
}

/* Of ports that end together, the one that is offered first stays ahead. */
static void offer_port(struct slack *slack, const struct port_slack *port)
{
    if (!port->transfers)
        return;
    uint32_t place = slack->count;
    slack->count = min_u32(slack->count + 1, SLACK_PORTS);
    for (; place > 0 && slack->ports[place - 1].end < port->end; place--)
        if (place < SLACK_PORTS)
            slack->ports[place] = slack->ports[place - 1];
    if (place < SLACK_PORTS)
        slack->ports[place] = *port;
}

static void offer_tile(struct slack *slack, uint32_t tile, const struct tile_timeline *timeline)
{
    struct port_walk rx = {.slack = {.tile = tile, .port = "rx"}};
    for (uint32_t i = 0; i < timeline->receive_count; i++) {
        const struct receive *receive = &timeline->receives[i];
        add_interval(&rx, receive->start, receive->items, receive->address, receive_words(receive));
    }
    offer_port(slack, &rx.slack);

    struct port_walk tx = {.slack = {.tile = tile, .port = "tx"}};
    for (uint32_t i = 0; i < timeline->send_count; i++) {
        const struct send *send = &timeline->sends[i];
        add_interval(&tx, send->start, send->items, send->address, send_words(send));
    }
    offer_port(slack, &tx.slack);
}

bool slack_measure(const struct row_table *table, struct slack *slack, struct error *error)
{
    struct timeline *timeline = timeline_decode(table, &(struct runner){0}, error);
    if (!timeline)
        return false;
    slack->count = 0;
    for (uint32_t tile = 0; tile < table->tile_count; tile++)
        offer_tile(slack, tile, &timeline->tiles[tile]);
    timeline_free(timeline);
    return true;
}

/* A tile's first receive always sets a pointer (R4), so nothing else need be understood. */
static bool find_first_activity(const uint32_t *words, uint32_t count, uint32_t *start)
{
    *start = 0;
    for (uint32_t offset = 0; offset + 1 < count;) {
        struct instruction next = instruction_decode(words + offset, count - offset);
        if (next.opcode == OPCODE_SEND || (next.has_pic && next.pic < PIC_FORMAT)) {
            *start += next.control_delay;
            return true;
        }
        *start += next.cycles;
        offset += next.size;
    }
    return false;
}

uint32_t slack_first_activity_span(const struct row_table *table)
{
    uint32_t earliest = UINT32_MAX, latest = 0;
    for (uint32_t tile = 0; tile < table->tile_count; tile++) {
        uint32_t start;
        if (find_first_activity(table->words + table->row_starts[tile],
                                table_row_words(table, tile), &start)) {
            earliest = min_u32(earliest, start);
            latest = max_u32(latest, start);
        }
    }
    return earliest > latest ? 0 : latest - earliest;
}
