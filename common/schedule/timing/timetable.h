/*
 * The exact timing model: every booking of every tile, so that a message can go in any gap. It
 * keeps R3 to R11. That costs several times as much as ports.h, which only appends.
 *
 * A copy of a multicast, to some of its receivers, is given as a stream that has only those.
 */
#ifndef XSCHED_SCHEDULE_TIMING_TIMETABLE_H
#define XSCHED_SCHEDULE_TIMING_TIMETABLE_H

#include "common/schedule/problem/problem.h"

/* A send or a loan of the lane, from S to S + n; or a receive, from X to X + n. */
struct booked {
    int32_t start, end;
    uint32_t elements;     /* the contested ones that it touches */
    uint32_t next_address; /* R4: where a receive stops, or 0 if the pointer is lost */
    uint8_t mode;
    bool pointer;
};

/* Both kinds of list ascend. Look-ups come near each other, so each starts from the last. */
struct port_bookings {
    LIST(struct booked) list;
    uint32_t finger;
    int32_t floor; /* gaps before it are given up; 0 while none is */
};

struct cycle_set {
    LIST(int32_t) list;
    uint32_t finger;
};

struct tile_timetable {
    struct port_bookings lane, receives;
    struct cycle_set send_starts, controls;
    bool crowded; /* it has paired or very short receives, so no two share a control's cycle */
};

struct timetable {
    struct work *work;
    const struct problem *problem;
    struct tile_timetable *tiles;
    uint32_t open_gaps; /* on a port; older ones are given up */

    /* Of the component in hand. */
    const struct component *component;
    struct release *releases; /* by stream, if any is dependent */
    uint32_t sends;
    int32_t horizon;
    int64_t words; /* of all rows, roughly */
    uint64_t steps;
};

struct timetable timetable_create(struct work *work, const struct problem *problem);

/* Turns to a component. The bookings of earlier ones stay. */
void timetable_open(struct timetable *table, const struct component *component);

/*
 * The first S, from `start` on, at which the whole message fits. Its length must be legal, and
 * all that it depends on must be booked.
 */
int32_t timetable_earliest(struct timetable *table, const struct stream *stream,
                           const struct piece *piece, int32_t start);
void timetable_book(struct timetable *table, const struct stream *stream, const struct piece *piece,
                    int32_t start);

/* An S before which gaps are given up, so that a search for one takes a bounded time. */
int32_t timetable_floor(const struct timetable *table, const struct stream *stream);
int32_t timetable_send_floor(const struct timetable *table, const struct stream *stream);

/*
 * The same, one end at a time. A `gap` is the first S that the port and its elements allow, and
 * `fits` says whether the controls allow that S too.
 */
int32_t timetable_send_gap(struct timetable *table, const struct stream *stream,
                           const struct piece *piece, int32_t start);
int32_t timetable_receive_gap(struct timetable *table, const struct piece *piece,
                              const struct receiver *receiver, int32_t start);
bool timetable_send_fits(struct timetable *table, const struct stream *stream, int32_t start);
bool timetable_receive_fits(struct timetable *table, const struct piece *piece,
                            const struct receiver *receiver, int32_t start);
void timetable_book_send(struct timetable *table, const struct stream *stream,
                         const struct piece *piece, int32_t start);
void timetable_book_receive(struct timetable *table, const struct piece *piece,
                            const struct receiver *receiver, int32_t start);

/* Whether each of `count` receivers can take the piece at just this S. */
bool timetable_can_receive(struct timetable *table, const struct piece *piece,
                           const struct receiver *receivers, uint32_t count, int32_t start);

/* The first X, from `cycle` on, at which a tile is not receiving. */
int32_t timetable_receiver_free(struct timetable *table, uint32_t tile, int32_t cycle);

/* X + n of a tile's last receive before a cycle at which it is free, or 0 if it has none. */
int32_t timetable_receiver_idle_since(struct timetable *table, uint32_t tile, int32_t cycle);

#endif
