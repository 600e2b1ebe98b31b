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

/* problem/fillers.c */
enum {
    MOST_MEMBERS = 32,   /* a larger all-gather has too little to gain */
    SETTLING_ITEMS = 64, /* of each silence, this much passes before a copy can arrive */
};

/* strategy/list.c */
enum {
    MOST_MOVES = 48, /* from queue to queue, before a stream is sent regardless */
    PATIENCE = 24,   /* cycles that a free port waits for a stream that is nearly ready */
};

/* strategy/planner.c, in cycles */
enum {
    STEP_COST = 2,        /* in a sweep, for each station between two sources, */
    FIRST_STEP_COST = 64, /* and between the chip's edge and the first */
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
    MIXED_SHOP_REACH = 8,
};

/* search/ */
enum {
    SMALL_STREAMS = 32, /* a small component has at most this many, */
    MANY_MESSAGES = 6,  /* each of at least this many messages on average */
    ROUND_SIZE = 8,     /* the most attempts in a round, after the first */
    FAR = 64,           /* from the bound, as a divisor of it */
    PLACING_STEPS = 3,  /* for each receive */
    HORIZON_STEPS = 16, /* how many longer horizons are weighed against their smaller rows */
};

#endif
