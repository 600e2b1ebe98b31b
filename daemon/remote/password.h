/* The remote's password: from remote-password-file, read afresh each time, or else from the URL. */
#ifndef XSCHED_DAEMON_REMOTE_PASSWORD_H
#define XSCHED_DAEMON_REMOTE_PASSWORD_H

#include "daemon/remote/backend.h"

enum { MAX_PASSWORD_LENGTH = 16384 }; /* signed tokens run to several KiB */

struct password {
    char text[MAX_PASSWORD_LENGTH + 8]; /* empty if there is none */
};

bool password_read(const struct remote_link *link, struct password *password,
                   struct remote_answer *failure);

/* For tokens and keys, which hold no white space. A password may. */
struct password password_trimmed(const char *text);

#endif
