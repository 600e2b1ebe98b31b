#include "daemon/remote/redis_errors.h"

#include <string.h>

#include "common/base/util.h"

#define ONE_NODE "point remote at a single Redis or Valkey server"
#define PASSWORD                                                                                 \
    "check the user in remote, and the password there or in remote-password-file, where spaces " \
    "count"
#define SEE_LOG "see the server's log"

/* REMOTE_REFUSED stands for REMOTE_FAILED when the verb only reads. */
static const struct redis_fault {
    const char *start;
    enum remote_outcome outcome;
    const char *cause, *cure;
} faults[] = {
    {"WRONGTYPE", REMOTE_UNFIT, "an entry is of another type", "run `xschedctl flush --remote`"},
    {"READONLY", REMOTE_REFUSED, "it is a replica (READONLY)",
     "point remote at the primary, or set remote-read-only"},
    {"OOM", REMOTE_REFUSED, "it is out of memory (OOM)", "set maxmemory-policy to allkeys-lru"},
    {"MISCONF", REMOTE_REFUSED, "it cannot save to its disk (MISCONF)",
     "make room there, or turn saving off with `save \"\"`"},
    {"NOREPLICAS", REMOTE_REFUSED, "it has too few replicas (NOREPLICAS)",
     "start them, or lower min-replicas-to-write"},
    {"NOPERM", REMOTE_REFUSED, "its ACL denies this user a command or a key (NOPERM)",
     "allow +getrange +set +unlink +scan +hgetall +select on the keys of remote-prefix; or, if "
     "the user may only read, set remote-read-only"},
    {"NOAUTH", REMOTE_FAILED, "it wants a password (NOAUTH)", PASSWORD},
    {"WRONGPASS", REMOTE_FAILED, "it refuses the password, or the user is unknown or off",
     PASSWORD},
    {"ERR invalid password", REMOTE_FAILED, "it refuses the password", PASSWORD},
    {"ERR AUTH <password> called without", REMOTE_FAILED, "it has no password, and was given one",
     "name the user in remote, or give no password"},
    {"ERR Client sent AUTH, but no", REMOTE_FAILED, "it has no password, and was given one",
     "give no password"},
    {"ERR wrong number of arguments for 'auth'", REMOTE_FAILED, "it is too old to have users",
     "name no user in remote"},
    {"ERR max number of clients", REMOTE_FAILED, "it has too many clients", "raise maxclients"},
    {"ERR DB index", REMOTE_FAILED, "it has no such database", "lower the number that ends remote"},
    {"DENIED", REMOTE_FAILED, "it is in protected mode (DENIED)", "give the server a password"},
    {"MOVED", REMOTE_FAILED, "it is a node of a Cluster (MOVED)", ONE_NODE},
    {"ASK", REMOTE_FAILED, "it is a node of a Cluster (ASK)", ONE_NODE},
    {"CLUSTERDOWN", REMOTE_FAILED, "it is a node of a Cluster (CLUSTERDOWN)", ONE_NODE},
    {"ERR SELECT is not allowed", REMOTE_FAILED, "it is a node of a Cluster", ONE_NODE},
    {"LOADING", REMOTE_FAILED, "it is still loading its data (LOADING)", "wait"},
    {"BUSY", REMOTE_FAILED, "it is busy with a script (BUSY)", "wait, or run SCRIPT KILL there"},
    {"MASTERDOWN", REMOTE_FAILED, "it is a replica that has lost its primary (MASTERDOWN)",
     "point remote at the primary"},
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool explain_known(const char *reply, enum remote_verb verb, struct remote_answer *answer)
{
    for (const struct redis_fault *fault = faults; fault < faults + COUNT_OF(faults); fault++) {
        if (!starts_with(reply, fault->start))
            continue;
        bool refusal = fault->outcome == REMOTE_REFUSED;
        answer_fail(answer, refusal ? verb_refusal(verb) : fault->outcome, fault->cure, "%s",
                    fault->cause);
        /* After a failover, a new connection to the same address reaches the new primary. */
        answer->passing = starts_with(reply, "READONLY");
        return true;
    }
    return false;
}

bool redis_explain(const char *reply, enum remote_verb verb, struct remote_answer *answer)
{
    static const char unknown[] = "ERR unknown command ";
    if (explain_known(reply, verb, answer))
        return false;
    if (!starts_with(reply, unknown))
        return answer_fail(answer, verb_refusal(verb), SEE_LOG, "it says: %s", reply);
    const char *command = reply + strlen(unknown);
    return answer_fail(answer, verb_refusal(verb),
                       "point remote at the primary itself, and leave that command its name",
                       "it lacks the command %.*s: it is a Sentinel, or has that turned off",
                       (int)strcspn(command, ", "), command);
}

bool redis_explain_sign_in(const char *reply, struct remote_answer *answer)
{
    if (explain_known(reply, VERB_GET, answer))
        return false;
    return answer_fail(answer, REMOTE_FAILED, SEE_LOG, "it answers AUTH with an unknown error");
}
