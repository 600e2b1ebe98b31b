#include "common/schedule/timing/timetable.h"

#include <string.h>

#include "common/schedule/timing/lengths.h"
#include "common/schedule/timing/ports.h"

enum { USUAL_COPIES = 16, USUAL_CONTROLS = 3 }; /* of a wide multicast, and of a receive */

/* R11: the earliest S that a stream's leaders allow. */
struct release {
    int32_t start;
    uint32_t send; /* the number of the last that raised it, since edges repeat */
};

/* The place of the first booking that ends after `cycle`. */
static inline uint32_t first_after(struct port_bookings *port, int32_t cycle)
{
    uint32_t at = port->finger;
    while (at < port->list.count && port->list.items[at].end <= cycle)
        at++;
    while (at && port->list.items[at - 1].end > cycle)
        at--;
    return port->finger = at;
}

/* The place of the first cycle that is not before this one. */
static inline uint32_t first_from(struct cycle_set *set, int32_t cycle)
{
    uint32_t at = set->finger;
    while (at < set->list.count && set->list.items[at] < cycle)
        at++;
    while (at && set->list.items[at - 1] >= cycle)
        at--;
    return set->finger = at;
}

static inline bool has_between(struct cycle_set *set, int32_t first, int32_t last)
{
    uint32_t at = first_from(set, first);
    return at < set->list.count && set->list.items[at] <= last;
}

static void add_cycle(struct work *work, struct cycle_set *set, int32_t cycle)
{
    int32_t *at = APPEND(work, set->list);
    for (; at > set->list.items && at[-1] > cycle; at--)
        at[0] = at[-1];
    *at = cycle;
}

static struct booked *add_booked(struct timetable *table, struct port_bookings *port,
                                 struct booked booked)
{
    struct booked *at = APPEND(table->work, port->list);
    for (; at > port->list.items && at[-1].start > booked.start; at--)
        at[0] = at[-1];
    *at = booked;
    if (port->list.count > table->open_gaps)
        port->floor = port->list.items[port->list.count - table->open_gaps].end;
    return at;
}

struct timetable timetable_create(struct work *work, const struct problem *problem)
{
    uint32_t gaps = ALL_OPEN_GAPS / (problem->shape->phase->destination_count + 1);
    return (struct timetable){
        .open_gaps = min_u32(max_u32(gaps, LEAST_OPEN_GAPS), MOST_OPEN_GAPS),
        .work = work,
        .problem = problem,
        .tiles = ZEROED(work, struct tile_timetable, problem->shape->phase->tile_count),
    };
}

static bool crowds_receivers(const struct stream *stream)
{
    bool crowds = stream->paired;
    for (uint32_t i = 0; i < stream->piece_count; i++)
        crowds |= stream->pieces[i].words < ROOMY_ITEMS;
    return crowds;
}

/* About how many messages a component has for each of its tiles. */
struct tile_demand {
    uint32_t sends, receives;
};

static struct tile_demand *find_demands(const struct timetable *table, struct tile_demand *total)
{
    const struct component *component = table->component;
    struct tile_demand *demands =
        NEW(table->work, struct tile_demand, table->problem->shape->phase->tile_count);
    for (uint32_t t = 0; t < component->tile_count; t++)
        demands[component->tiles[t]] = (struct tile_demand){0, 0};
    for (uint32_t s = 0; s < component->stream_count; s++) {
        const struct stream *stream = &component->streams[s];
        uint32_t sends = stream->piece_count * min_u32(stream->receiver_count, USUAL_COPIES);
        demands[stream->source].sends += sends;
        total->sends += sends;
        for (uint32_t r = 0; r < stream->receiver_count; r++)
            demands[stream->receivers[r].tile].receives += stream->piece_count;
    }
    total->receives = component->receive_count;
    return demands;
}

/* Gives an empty list its part of a block, and moves the block on. */
#define CARVE(list, block, size)    \
    do {                            \
        if (!(list).room) {         \
            (list).items = (block); \
            (list).room = (size);   \
        }                           \
        (block) += (size);          \
    } while (0)

/* In two blocks, which can have huge pages. A list that grows leaves its old copies behind. */
static void reserve_lists(struct timetable *table)
{
    struct tile_demand total = {0, 0};
    const struct tile_demand *demands = find_demands(table, &total);
    struct booked *booked = NEW(table->work, struct booked, (size_t)total.sends + total.receives);
    int32_t *cycles =
        NEW(table->work, int32_t, total.sends + USUAL_CONTROLS * (size_t)total.receives);
    for (uint32_t t = 0; t < table->component->tile_count; t++) {
        struct tile_timetable *tile = &table->tiles[table->component->tiles[t]];
        struct tile_demand demand = demands[table->component->tiles[t]];
        CARVE(tile->lane.list, booked, demand.sends);
        CARVE(tile->send_starts.list, cycles, demand.sends);
        CARVE(tile->receives.list, booked, demand.receives);
        CARVE(tile->controls.list, cycles, USUAL_CONTROLS * demand.receives);
    }
}

void timetable_open(struct timetable *table, const struct component *component)
{
    table->component = component;
    table->horizon = 0;
    table->releases = NULL;
    if (component->dependent)
        table->releases = ZEROED(table->work, struct release, component->stream_count);
    for (uint32_t s = 0; s < component->stream_count; s++) {
        const struct stream *stream = &component->streams[s];
        if (crowds_receivers(stream))
            for (uint32_t r = 0; r < stream->receiver_count; r++)
                table->tiles[stream->receivers[r].tile].crowded = true;
    }
    reserve_lists(table);
}

static struct release *release_of(const struct timetable *table, uint32_t transfer)
{
    return &table->releases[dependent_stream(table->problem, table->component, transfer)];
}

static inline int32_t lane_gap(struct port_bookings *lane, int32_t start, int32_t items)
{
    const struct booked *list = lane->list.items;
    for (uint32_t at = first_after(lane, start);
         at < lane->list.count && list[at].start < start + items; at++)
        start = list[at].end;
    return start;
}

/* R7 */
static int32_t reading_gap(struct port_bookings *receives, int32_t lag, uint32_t elements,
                           int32_t start, int32_t items)
{
    const struct booked *list = receives->list.items;
    for (uint32_t at = first_after(receives, start - lag - 1 - SETTLE_CYCLES);
         at < receives->list.count; at++) {
        int32_t delay = lag + (list[at].mode != MODE_UNPAIRED);
        if (list[at].start + delay >= start + items)
            break;
        if (list[at].elements & elements)
            start = max_i32(start, list[at].end + delay + SETTLE_CYCLES);
    }
    return start;
}

/* R7. Takes and gives P. */
static int32_t writing_gap(struct port_bookings *lane, uint32_t elements, int32_t write,
                           int32_t items)
{
    const struct booked *list = lane->list.items;
    for (uint32_t at = first_after(lane, write);
         at < lane->list.count && list[at].start < write + items + SETTLE_CYCLES; at++)
        if (list[at].elements & elements)
            write = list[at].end;
    return write;
}

static uint32_t elements_read(const struct timetable *table, const struct stream *stream,
                              const struct piece *piece)
{
    return stream->contested ? table->problem->shape->read_elements[piece->transfer] : 0;
}

static uint32_t elements_written(const struct timetable *table, const struct piece *piece,
                                 const struct receiver *receiver)
{
    if (!receiver->contested)
        return 0;
    return table->problem->shape->write_elements[piece->first_destination + receiver->rank];
}

int32_t timetable_send_gap(struct timetable *table, const struct stream *stream,
                           const struct piece *piece, int32_t start)
{
    struct tile_timetable *tile = &table->tiles[stream->source];
    int32_t items = piece_items(stream, piece);
    uint32_t elements = elements_read(table, stream, piece);
    start = max_i32(start, stream->dependent ? release_of(table, piece->transfer)->start : 0);
    for (;;) {
        int32_t free = start = lane_gap(&tile->lane, start, items);
        if (stream->paired)
            start = lane_gap(&table->tiles[tile_partner(stream->source)].lane, start, items);
        if (elements)
            start = reading_gap(&tile->receives, table->problem->sites[stream->source].lag,
                                elements, start, items);
        table->steps++;
        if (start == free)
            return start;
    }
}

static inline int32_t items_received(const struct piece *piece, const struct receiver *receiver)
{
    return piece->words >> (receiver->mode != MODE_UNPAIRED);
}

/* R3 and R10. A paired message keeps clear of the next, whose format control is already booked. */
static inline int32_t port_gap(struct port_bookings *port, const struct receiver *receiver,
                               int32_t select, int32_t items)
{
    const struct booked *list = port->list.items;
    for (uint32_t at = first_after(port, select);; at++) {
        if (at)
            select = max_i32(select, list[at - 1].end + mode_gap(list[at - 1].mode, receiver->mode,
                                                                 receiver->lag));
        if (at == port->list.count)
            return select;
        int32_t after = max_i32(mode_gap(receiver->mode, list[at].mode, receiver->lag),
                                receiver->mode != MODE_UNPAIRED);
        if (select + items + after <= list[at].start)
            return select;
    }
}

int32_t timetable_receive_gap(struct timetable *table, const struct piece *piece,
                              const struct receiver *receiver, int32_t start)
{
    struct tile_timetable *tile = &table->tiles[receiver->tile];
    int32_t items = items_received(piece, receiver),
            lag = receiver_delay(receiver) - receiver->route;
    uint32_t elements = elements_written(table, piece, receiver);
    for (int32_t select = max_i32(start + receiver->route, 1);;) {
        int32_t free = select = port_gap(&tile->receives, receiver, select, items);
        if (elements)
            select = writing_gap(&tile->lane, elements, select + lag, items) - lag;
        table->steps++;
        if (select == free)
            return select - receiver->route;
    }
}

int32_t timetable_receiver_free(struct timetable *table, uint32_t tile, int32_t cycle)
{
    return lane_gap(&table->tiles[tile].receives, cycle, 1);
}

int32_t timetable_receiver_idle_since(struct timetable *table, uint32_t tile, int32_t cycle)
{
    struct port_bookings *port = &table->tiles[tile].receives;
    uint32_t at = first_after(port, cycle);
    return at ? port->list.items[at - 1].end : 0;
}

bool timetable_send_fits(struct timetable *table, const struct stream *stream, int32_t start)
{
    return !has_between(&table->tiles[stream->source].controls, start, start + 1);
}

/* What a receive adds to its tile. */
struct new_controls {
    int32_t cycles[6];
    uint32_t count;
    bool pointer;
    struct booked *parted; /* the next receive, if it had no pointer and now needs one */
};

static inline void add_control(struct new_controls *controls, int32_t cycle, bool wanted)
{
    controls->cycles[controls->count] = cycle;
    controls->count += wanted;
}

/* R3, R4 and R9 */
static inline void list_controls(struct timetable *table, const struct piece *piece,
                                 const struct receiver *receiver, int32_t select,
                                 struct new_controls *controls)
{
    struct port_bookings *port = &table->tiles[receiver->tile].receives;
    uint32_t at = first_after(port, select);
    const struct booked *last = at ? &port->list.items[at - 1] : NULL;
    struct booked *next = at < port->list.count ? &port->list.items[at] : NULL;
    int32_t end = select + items_received(piece, receiver), lag = receiver->lag;
    bool joins_last = last && last->end == select, joins_next = next && next->start == end;

    controls->count = 0;
    if (!(receiver->mode & MODE_LATE)) {
        add_control(controls, select, !joins_last);
        add_control(controls, end, !joins_next);
    }
    if (receiver->mode == MODE_UNPAIRED) {
        uint32_t address = write_address(table->problem->shape->phase, piece, receiver);
        controls->pointer = !last || last->next_address != address;
        add_control(controls, select + lag, controls->pointer);
    } else {
        controls->pointer = true;
        add_control(controls, select + lag - 1, !joins_last);
        add_control(controls, select + lag + 1, true);
        add_control(controls, end + lag - 1, true);
    }
    controls->parted = next && !next->pointer ? next : NULL;
    if (controls->parted)
        add_control(controls, next->start + lag, true);
}

bool timetable_receive_fits(struct timetable *table, const struct piece *piece,
                            const struct receiver *receiver, int32_t start)
{
    struct tile_timetable *tile = &table->tiles[receiver->tile];
    struct new_controls controls;
    list_controls(table, piece, receiver, start + receiver->route, &controls);
    table->steps += 2;
    for (const int32_t *cycle = controls.cycles; cycle < controls.cycles + controls.count;
         cycle++) {
        if (has_between(&tile->send_starts, *cycle - 1, *cycle))
            return false;
        if (tile->crowded && has_between(&tile->controls, *cycle, *cycle))
            return false;
    }
    return true;
}

bool timetable_can_receive(struct timetable *table, const struct piece *piece,
                           const struct receiver *receivers, uint32_t count, int32_t start)
{
    for (const struct receiver *r = receivers; r < receivers + count; r++)
        if (timetable_receive_gap(table, piece, r, start) != start ||
            !timetable_receive_fits(table, piece, r, start))
            return false;
    return true;
}

/* Goes round the receivers, then the sender, until all in a row have agreed to one start. */
static int32_t common_gap(struct timetable *table, const struct stream *stream,
                          const struct piece *piece, int32_t start)
{
    uint32_t count = stream->receiver_count;
    for (uint32_t r = count, agreed = 0; agreed <= count; r = r == count ? 0 : r + 1) {
        int32_t gap = r == count
                          ? timetable_send_gap(table, stream, piece, start)
                          : timetable_receive_gap(table, piece, &stream->receivers[r], start);
        agreed = gap == start ? agreed + 1 : 1;
        start = gap;
    }
    return start;
}

static bool controls_fit(struct timetable *table, const struct stream *stream,
                         const struct piece *piece, int32_t start)
{
    bool fit = timetable_send_fits(table, stream, start);
    for (uint32_t r = 0; fit && r < stream->receiver_count; r++)
        fit = timetable_receive_fits(table, piece, &stream->receivers[r], start);
    return fit;
}

int32_t timetable_earliest(struct timetable *table, const struct stream *stream,
                           const struct piece *piece, int32_t start)
{
    for (;; start++) {
        start = common_gap(table, stream, piece, start);
        if (controls_fit(table, stream, piece, start))
            return start;
    }
}

static int32_t port_floor(const struct port_bookings *port)
{
    return port->floor ? port->floor : -MAX_ROUTE;
}

int32_t timetable_send_floor(const struct timetable *table, const struct stream *stream)
{
    return max_i32(port_floor(&table->tiles[stream->source].lane),
                   port_floor(&table->tiles[stream->source ^ stream->paired].lane));
}

int32_t timetable_floor(const struct timetable *table, const struct stream *stream)
{
    int32_t floor = timetable_send_floor(table, stream);
    for (uint32_t r = 0; r < stream->receiver_count; r++) {
        const struct receiver *receiver = &stream->receivers[r];
        floor =
            max_i32(floor, port_floor(&table->tiles[receiver->tile].receives) - receiver->route);
    }
    return floor;
}

/* A gap before or after a booking costs a word, so one that is filled gives a word back. */
static int32_t gaps_made(const struct port_bookings *port, const struct booked *booked)
{
    const struct booked *first = port->list.items, *last = first + port->list.count - 1;
    return 1 - (booked > first && booked[-1].end == booked->start) -
           (booked < last && booked[1].start == booked->end);
}

static void release_followers(struct timetable *table, const struct stream *stream, int32_t end)
{
    table->sends++;
    for (struct followers f = followers_of(table->problem, stream); f.next != f.end; f.next++) {
        struct release *release = release_of(table, *f.next);
        if (release->send == table->sends)
            continue;
        const struct stream *follower = &table->component->streams[release - table->releases];
        release->start = max_i32(release->start, end + follower_waits(stream, follower).most);
        release->send = table->sends;
    }
}

void timetable_book_send(struct timetable *table, const struct stream *stream,
                         const struct piece *piece, int32_t start)
{
    struct tile_timetable *tile = &table->tiles[stream->source];
    struct booked send = {.start = start, .end = start + piece_items(stream, piece)};
    if (stream->paired)
        add_booked(table, &table->tiles[tile_partner(stream->source)].lane, send);
    send.elements = elements_read(table, stream, piece);
    table->words += 1 + gaps_made(&tile->lane, add_booked(table, &tile->lane, send));
    add_cycle(table->work, &tile->send_starts, start);
    table->horizon = max_i32(table->horizon, send.end);
    if (stream->dependent)
        release_followers(table, stream, send.end);
}

void timetable_book_receive(struct timetable *table, const struct piece *piece,
                            const struct receiver *receiver, int32_t start)
{
    struct tile_timetable *tile = &table->tiles[receiver->tile];
    int32_t select = start + receiver->route, items = items_received(piece, receiver);
    struct new_controls controls;
    list_controls(table, piece, receiver, select, &controls);
    for (uint32_t i = 0; i < controls.count; i++)
        add_cycle(table->work, &tile->controls, controls.cycles[i]);
    if (controls.parted)
        controls.parted->pointer = true;

    uint32_t stop = write_address(table->problem->shape->phase, piece, receiver) +
                    piece->words * (uint32_t)WORD_BYTES;
    add_booked(table, &tile->receives,
               (struct booked){
                   .start = select,
                   .end = select + items,
                   .elements = elements_written(table, piece, receiver),
                   .next_address = receiver->mode == MODE_UNPAIRED ? stop : 0,
                   .mode = receiver->mode,
                   .pointer = controls.pointer,
               });
    table->words += controls.count;
    table->steps += 4;
    table->horizon =
        max_i32(table->horizon, start + items + receiver_delay(receiver) + SETTLE_CYCLES);
}

void timetable_book(struct timetable *table, const struct stream *stream, const struct piece *piece,
                    int32_t start)
{
    timetable_book_send(table, stream, piece, start);
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        timetable_book_receive(table, piece, &stream->receivers[r], start);
}
