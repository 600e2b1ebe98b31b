/* What `doctor` finds out about this machine. Nothing here prints or exits. */
#ifndef XSCHED_CLIENT_CLI_CHECKS_H
#define XSCHED_CLIENT_CLI_CHECKS_H

#include "client/cli/command.h"

struct finding {
    const char *subject;
    bool good;
    char text[512]; /* what was found, or the cause */
    char cure[256]; /* "" if it is good */
};

/* The user's config file and variables, as a daemon would read them now. */
struct finding check_config(const struct invocation *call);

/* Whether `submit` would reach a daemon that suits it. It starts one as `submit` does. */
struct finding check_socket(const struct invocation *call);

/* The running daemon's cache, or else the folder that one would use. */
struct finding check_cache(const struct invocation *call);

#endif
