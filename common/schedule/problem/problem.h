/*
 * A problem is one way to send a phase: its transfers at chosen widths, perhaps split, grouped
 * into streams, and the streams grouped into components that share no port.
 */
#ifndef XSCHED_SCHEDULE_PROBLEM_PROBLEM_H
#define XSCHED_SCHEDULE_PROBLEM_PROBLEM_H

#include <assert.h>

#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/schedule/shape/shape.h"
#include "common/schedule/tuning.h"

/* Longer streams are broken up, so that a start plus a length never overflows. */
enum { MAX_STREAM_ITEMS = 1 << 20 };

/*
 * A sendpicp must sit at an even offset (R1), and gets there by the splitting of an earlier
 * instruction. One of two cycles or more is always there on a tile whose messages are this long.
 */
enum { ROOMY_ITEMS = 6 };

/* All or part of a transfer's length. */
struct piece {
    uint32_t transfer;
    uint32_t first_destination; /* the transfer's */
    uint16_t offset, words;
};

/* How a tile receives a message. R10's gap between two messages follows from their modes. */
enum mode {
    MODE_UNPAIRED = 0, /* else the direction, 1 or 2 */
    MODE_LATE = 4,     /* added on the late tile of a pair */
    MODE_IDLE = 8,     /* before the first message */
};

struct receiver {
    uint16_t tile;
    uint16_t rank; /* among the destinations of each of the stream's transfers */
    int8_t route;  /* X - S; in a pair, the early tile's */
    uint8_t lag;
    uint8_t mode;
    bool contested; /* R7: some piece writes an element that the tile also reads */
};

/* Pieces with one source, one set of receivers and one width. They are sent in order. */
struct stream {
    const struct piece *pieces;
    struct receiver *receivers; /* by ascending tile */
    uint32_t piece_count;
    int32_t items;
    uint16_t source, receiver_count;
    float mean_delay; /* P - S, over the receivers */
    int16_t tail;     /* from the end of a send until its last write has settled */
    bool paired;
    bool contested;        /* R7: some piece reads an element that the source also writes */
    bool writes_contested; /* some receiver is contested */
    bool dependent;        /* R11: it is one transfer, which must precede or follow others */
    bool patched;          /* R12: each further message costs a patch */
    bool partial;          /* it goes to only some of its transfers' destinations */
    bool divisible;        /* it could go as several copies, each to some of its receivers */
    bool filler;           /* a copy, to be sent while its receiver is itself multicasting */
};

struct component {
    const struct stream *streams; /* in list order, so leaders come before their followers */
    uint32_t stream_count;
    const uint16_t *tiles; /* that send, lend a lane or receive */
    uint32_t tile_count;
    uint32_t piece_count, receive_count; /* if no piece is cut */
    uint32_t unicast_count;              /* of its streams, those that are plain unicasts */
    bool multicast, divisible, contested, dependent; /* some stream is */
    bool shares_tiles; /* another component has the other port of one of its tiles */
};

struct problem {
    const struct shape *shape;
    const struct site *sites; /* by tile */
    const char *variant;      /* "" for the snapshot's own transfers */
    bool has_new_widths;
    LIST(struct stream) streams;
    struct component *components;
    uint32_t component_count;
    uint32_t *stream_of; /* by dependent transfer */
    int64_t endpoint_bound, lower_bound;
    int64_t whole_bound;   /* the lower bound if no multicast is split; what a search aims at */
    int64_t cluster_items; /* longest_cluster() if it has copies for lone receivers, or else 0 */
};

static inline int32_t piece_items(const struct stream *stream, const struct piece *piece)
{
    return piece->words >> stream->paired;
}

/* What is left of a piece once its first `words` are sent. */
static inline struct piece piece_after(struct piece piece, uint32_t words)
{
    assert(words <= piece.words);
    piece.offset = (uint16_t)(piece.offset + words);
    piece.words = (uint16_t)(piece.words - words);
    return piece;
}

static inline bool is_plain_unicast(const struct stream *stream)
{
    return stream->receiver_count == 1 && !stream->partial;
}

/* P - S */
static inline int32_t receiver_delay(const struct receiver *receiver)
{
    return receiver->route + receiver->lag + (receiver->mode != MODE_UNPAIRED);
}

/* Only to be compared with another write's end, or tested for alignment. */
static inline uint32_t write_address(const struct phase *phase, const struct piece *piece,
                                     const struct receiver *receiver)
{
    return phase->destination_addresses[piece->first_destination + receiver->rank] +
           piece->offset * (uint32_t)WORD_BYTES;
}

/* R11: the transfers that must follow a stream. One may be named more than once. */
struct followers {
    const uint32_t *next, *end;
};

static inline struct followers followers_of(const struct problem *problem,
                                            const struct stream *stream)
{
    if (!stream->dependent)
        return (struct followers){0};
    const struct shape *shape = problem->shape;
    const uint32_t *starts = &shape->follower_starts[stream->pieces->transfer];
    return (struct followers){&shape->followers[starts[0]], &shape->followers[starts[1]]};
}

/* A dependent transfer's stream, by its place in its component. */
static inline uint32_t dependent_stream(const struct problem *problem,
                                        const struct component *component, uint32_t transfer)
{
    return (uint32_t)(&problem->streams.items[problem->stream_of[transfer]] - component->streams);
}

/* From a leader's S + n to its follower's S, over the ties by which the two could share a word. */
struct waits {
    int32_t least, most;
};

struct waits follower_waits(const struct stream *leader, const struct stream *follower);

struct site *chip_sites(struct work *work, uint32_t tile_count);

/* Sets a receiver's route, lag and mode from its tile. */
static inline void receiver_locate(struct receiver *receiver, const struct site *sites,
                                   uint32_t source, bool paired)
{
    struct site from = sites[source], to = sites[receiver->tile];
    int32_t route = site_route(from, to);
    receiver->mode = MODE_UNPAIRED;
    if (paired) {
        int32_t partner_route = site_route(from, sites[tile_partner(receiver->tile)]);
        receiver->mode =
            (uint8_t)(site_direction(from, to) | (partner_route < route ? MODE_LATE : 0));
        route = min_i32(route, partner_route);
    }
    receiver->route = (int8_t)route;
    receiver->lag = (uint8_t)to.lag;
}

/* Adds a stream, of which only the pieces, source, width and receivers' tiles and ranks are set. */
void problem_add_stream(struct work *work, struct problem *problem, struct stream stream);

/* Such a stream, with its items set too, and all the rest filled in. */
struct stream complete_stream(const struct problem *problem, struct stream stream);

/* The snapshot's transfers, as they are. */
struct problem *problem_create(struct work *work, const struct shape *shape);

/* Once all streams are added: finds the components, then the bounds. */
void problem_complete(struct work *work, struct problem *problem);
void problem_find_bounds(struct work *work, struct problem *problem);

/* The most items that one cluster and its copies send one after another, if none is split. */
int64_t longest_cluster(struct work *work, const struct problem *problem);

/* Variants of a problem. Each is NULL if it would change nothing. */
enum width_rule { WIDTHS_WHOLE_PAIRS, WIDTHS_WITH_COPIES, WIDTHS_BUSIEST, WIDTHS_NARROW };
enum { WIDTH_RULES = WIDTHS_NARROW + 1 };
struct problem *problem_with_widths(struct work *work, const struct problem *base,
                                    enum width_rule rule, bool keep_transfers);
struct problem *problem_with_fillers(struct work *work, const struct problem *base);
struct problem *problem_with_donors(struct work *work, const struct problem *base);

static inline struct problem *problem_variant(struct work *work, const struct problem *base,
                                              const char *name)
{
    struct problem *problem = NEW(work, struct problem, 1);
    *problem = (struct problem){.shape = base->shape,
                                .sites = base->sites,
                                .variant = name,
                                .has_new_widths = base->has_new_widths};
    return problem;
}

#endif
