/*
 * Leases, on any store. A lease is an entry that its holder created, rewrites while it works, and
 * deletes. Where entries do not expire, one that has stayed the same for its whole term is dead;
 * so no two machines' clocks are compared. Any thread may call these.
 */
#ifndef XSCHED_DAEMON_FARM_LEASE_H
#define XSCHED_DAEMON_FARM_LEASE_H

#include "daemon/remote/remote.h"

struct leases;
struct lease;

struct entry_name {
    char text[128];
};

struct leases *leases_create(struct remote *remote, const struct remote_settings *settings,
                             struct error *error);
void leases_free(struct leases *leases);
void leases_renew(struct leases *leases);              /* those that are due; it never waits */
const char *leases_token(const struct leases *leases); /* no other daemon has it */

/* Whether the store's "it is there already" can be believed. It may wait for the store. */
bool leases_store_creates(struct leases *leases);

static inline struct remote_request lease_look(const char *name)
{
    return (struct remote_request){VERB_GET, name, .limit = 1 << 16};
}

/* `seen` answers lease_look(), and loses its data. */
enum lease_state { LEASE_FREE, LEASE_HELD, LEASE_DEAD, LEASE_UNKNOWN };
enum lease_state lease_judge(struct leases *leases, const char *name, struct remote_answer *seen);

/*
 * Waits for the store. NULL if another daemon has the lease, and then `state` is LEASE_HELD; or if
 * none is to be had here.
 */
struct lease *lease_take(struct leases *leases, const char *name, enum lease_state *state);
void lease_end(struct lease *lease); /* accepts NULL, and never waits */

#endif
