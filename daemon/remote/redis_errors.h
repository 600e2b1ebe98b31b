/* What Redis's error replies mean, and what to do about each. */
#ifndef XSCHED_DAEMON_REMOTE_REDIS_ERRORS_H
#define XSCHED_DAEMON_REMOTE_REDIS_ERRORS_H

#include "daemon/remote/verbs.h"

/* Both return false. A reply to AUTH may repeat the password, so its words are never shown. */
bool redis_explain(const char *reply, enum remote_verb verb, struct remote_answer *answer);
bool redis_explain_sign_in(const char *reply, struct remote_answer *answer);

#endif
