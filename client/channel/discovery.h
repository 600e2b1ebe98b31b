/* Where the user's daemon would be, as the environment and the config file have it. */
#ifndef XSCHED_CLIENT_CHANNEL_DISCOVERY_H
#define XSCHED_CLIENT_CHANNEL_DISCOVERY_H

#include "proto/paths.h"

/* Each is "" if there is none. */
struct user_places {
    char config[PATH_MAX];
    char socket[PATH_MAX]; /* that the config file names */
    char cache_dir[PATH_MAX];
};

/* A bad config counts as far as it can be read: it is for a daemon to say what is wrong. */
void discover_places(struct user_places *places);

#endif
