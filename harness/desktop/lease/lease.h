/* How a person reaches a run to take the lease of one of its hosts. Each run listens on a socket in
 * a folder that only this user can enter, and `deskproof lease` looks there. */
#pragma once

#include "base/error.h"
#include "base/json/value.h"
#include "os/deadline.h"

/* The run's end. Any thread may use it. */
struct lease_server;

/* `hosts` are copied. If nobody will be able to reach it, it says so on stderr and still works. */
struct lease_server *lease_server_open(struct texts hosts);

/* Tells a person whether the agent has the host open, and where to act on it, which may hold a
 * password. `address` is copied; NULL keeps the last. */
void lease_server_describe(struct lease_server *leases, const char *host, bool open,
                           const char *address);

/* For each host that a person has ever taken, by name: `takes`, a count, and `holds`. NULL if there
 * is none. */
const struct json *lease_server_people(struct lease_server *leases, struct arena *arena);

/* Waits until `time`, but returns true as soon as the host has been taken more than `takes` times.
 */
bool lease_server_await(struct lease_server *leases, const char *host, size_t takes,
                        deadline_t time);

/* Accepts NULL. */
void lease_server_close(struct lease_server *leases);

/* The person's end. */

/* The names of this user's runs, some of which may have been killed. */
bool lease_runs(struct arena *arena, struct texts *runs, struct error *err);

/* `verb` is take, give or status. Leaves in `*hosts` a list of the run's hosts as they then are,
 * each with `host`, `open`, `person` and `address`; or NULL if the run is no more. */
bool lease_ask(struct arena *arena, const char *run, const char *verb, const char *host,
               const struct json **hosts, struct error *err);
