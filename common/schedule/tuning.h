/*
 * Every number that the scheduler's choices depend on and that no rule of the machine fixes, but
 * for the recipes in search/policy.c. Changing one changes rows: see "Tuning" in docs/scheduler.md.
 */
#ifndef XSCHED_SCHEDULE_TUNING_H
#define XSCHED_SCHEDULE_TUNING_H

/* problem/widths.c */
enum {
    LEAST_PAIRED_WORDS = 8,  /* below this a piece is not worth a change of mode */
    LEAST_SPLIT_WORDS = 128, /* and below this not worth a further message */
    MOST_COPIES = 4,         /* receivers without a partner: one at each end, and the sender's */
    BUSY_PERCENT = 75,       /* of the largest load: a receiver with more is busy */
};

/* problem/variants.c */
enum { SAME_BOUND_DIVISOR = 256 }; /* bounds that differ by less than this share count as equal */

/* problem/fillers.c */
enum {
    MOST_MEMBERS = 32,   /* a larger all-gather has too little to gain */
    SETTLING_ITEMS = 64, /* of each silence, this much passes before a copy can arrive */
};

/* problem/donors.c */
enum { LEAST_DONATED_ITEMS = 48 }; /* a shorter tail is not worth a search */

/* timing/timetable.c */
enum {
    ALL_OPEN_GAPS = 1 << 24, /* to look at; shared among a phase's destinations, within these: */
    LEAST_OPEN_GAPS = 32,
    MOST_OPEN_GAPS = 256,
    TIMETABLE_STEPS = 3, /* what one of its steps counts as, beside one of ports.h */
};

/* strategy/rounds.c */
enum { ONE_SIDED_DIVISOR = 8 }; /* of the streams, this share may stay within a side */

/* strategy/reorder.c */
enum {
    MOST_REORDERED = 12,     /* streams */
    REORDER_PASSES = 2,      /* over all changes, */
    REORDER_STEPS = 1 << 19, /* within these */
};

/* strategy/first_fit.c */
enum {
    RECEIVER_URGENCY = 8,     /* the cycles of a chain that each receiver counts as */
    URGENCY_NOISE = 32,       /* the most that chance adds, */
    HEAD_START = 48,          /* and that a receiver's load does */
    MOST_SPLIT_RECEIVERS = 8, /* a wider multicast goes whole */
    COPY_LENGTHS = 4,         /* a further copy must save this many times its length in waiting */
};

/* strategy/dispatch.c */
enum {
    DISPATCH_REACH = 12,      /* offers weighed for each message, */
    STEPS_PER_BID = 32,       /* or fewer if they take more steps than this on average */
    HUGE_COMPONENT = 1 << 20, /* with more receives than this, */
    HUGE_REACH = 5,           /* it weighs only these */
    LEAST_TOLERANCE = 2,      /* the gap that any receiver accepts, to join a copy */
    TOLERANCE_NOISE = 14,     /* the most that a seed adds to it */
};
#define EASY_SENDING 0.7F   /* a sender that unicasts would keep this busy is under no pressure */
#define PRESSURE_SLOPE 0.1F /* how fast the pressure rises beyond that */
#define URGENCY_WEIGHT \
    0.05F /* the wait that an item of the sender's load, or of a chain, is worth */

/* strategy/planner.c; costs are in cycles */
enum {
    PLANNER_REACH = 256,  /* streams weighed for each piece */
    STEP_COST = 2,        /* in a sweep, for each station between two sources, */
    FIRST_STEP_COST = 64, /* and between the chip's edge and the first */
    BLOCKER_COST = 16,
    FIRST_CHOICE_NOISE = 64,
};

/* strategy/stagger.c */
enum {
    SLICES = 256, /* in the target horizon */
    SHORTEST_SLICE = 32,
    DISLIKE_UNHURRIED = 256, /* cycles that count against a source that is never blocked again, */
    DISLIKE_SENDING = 512,   /* and one that would have to break off a staggered multicast */
};

/* strategy/open_shop.c and mixed.c */
enum {
    MOST_LINKS = 64,    /* looked at in one port */
    MOST_NODES = 256,   /* in one search for a path */
    SHORTEST_TURN = 16, /* one that would be cut shorter than this is undone instead */
    CUT_WORDS = 5,      /* a second message on both ports, a pointer and the gaps */
    WAIT_WORDS = 3,     /* the gaps and the pointer that a wait leads to */
    UNDO_COST = 1,
    SHOP_WINDOW = 48,    /* how far ahead a turn may be booked */
    SHOP_EAGERNESS = 20, /* how long a port that is passed over is expected to idle */
    SHOP_SOFTNESS = 30,  /* the slack at which an idle cycle costs a quarter */
    SHOP_REACH = 8,
};

/* place/marks.c: the bits of a tile's map for each message, unless the horizon needs fewer */
enum {
    LEAST_MARK_BITS = 256,
    AMPLE_MARK_BITS = 1024, /* in a map of up to SMALL_MAP_BITS */
    SMALL_MAP_BITS = 1 << 15,
};

/* search/ */
enum {
    SMALL_STREAMS = 32,     /* a small component has at most this many, */
    MANY_MESSAGES = 6,      /* each of at least this many messages on average */
    SMALL_PHASE = 1 << 15,  /* destinations; a larger one gets fewer other strategies */
    SCOUTED_COMPONENTS = 8, /* with this many, one goes ahead to find the strategy for its like */
    CHEAP_STEPS = 8000,     /* in an attempt that is worth repeating on the off chance */
    STEPS_A_PERCENT = 1 << 20,  /* that one retry may take, for each percent over the bound, */
    MOST_RETRY_STEPS = 1 << 22, /* up to these */
    ROUND_SIZE = 8,             /* the most attempts in a round, after the first */
    MOST_DISTRUSTS = 2,         /* how often a search goes on because placement has added much */
    HOPELESS_DIVISOR = 16,      /* a draft this share behind the best plan is not placed */
    FILLED_DIVISOR = 32,        /* fillers that end within this share of the bound need no rival */
    PLACING_STEPS = 3,          /* for each receive */
    HORIZON_STEPS = 16, /* how many longer horizons are weighed against their smaller rows */
};
#define HORIZON_STEP 0.7F /* each is this much as far from the shortest as the last */
#define VERY_FAR 0.25F    /* this share over the bound, other strategies go before the recipe */
#define OUTRUN 0.08F      /* by this share, another strategy takes over the recipe's retries */
#define OUTCLASSED 0.02F  /* by this share, a variant that begins behind another is left */
#define MISJUDGED 0.01F   /* placement that adds this share to a draft has added much */
#define FITTING_PRICES 4, 16, 64, 256 /* of a word, tried in turn under --max-row-words */

#endif
