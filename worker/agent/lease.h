/* One chunk's way through the worker: fetch its inputs, bake, hash its outputs, send the result. */
#pragma once

#include "worker/agent/depot.h"
#include "worker/agent/transfers.h"

/* What leases use of their shop. */
struct lease_host {
    uv_loop_t *loop;
    const struct farm_address *address;
    struct transfers *transfers;
    struct depot *depot;
    /* Runs when a lease has moved on by itself. `outage` is set if the farm could not be reached,
     * so that the step must be tried again. */
    void (*changed)(void *context, const struct error *outage);
    /* Runs for an input that came from the cache, whose hash has yet to be checked. */
    void (*inspect)(void *context, const char *path, json_t *input);
    void *context;
};

enum lease_state {
    LEASE_FETCHING,
    LEASE_READY,
    LEASE_BAKING,
    LEASE_HASHING,
    LEASE_SENDING,
    LEASE_ENDED,
};

struct lease;

/* Keeps a reference to `task`, as the server sent it. */
struct lease *lease_new(const struct lease_host *host, json_t *task);

/* In any state. Outputs that are being hashed need the loop to run on. */
void lease_free(struct lease *lease);

/* Returns a lease that starts from its inputs again, and frees this one; or this one, if it is over
 * or its result is on its way. */
struct lease *lease_restart(struct lease *lease);

const char *lease_token(const struct lease *lease);
enum lease_state lease_state(const struct lease *lease);

/* For a lease in that state, these start its next download or its upload, unless that is under way.
 */
void lease_fetch(struct lease *lease);
void lease_send(struct lease *lease);

/* For a ready lease. Returns the new task line for a baker that writes in `folder`. */
json_t *lease_start_baking(struct lease *lease, const char *folder);

/* Takes a line from that baker. */
void lease_take_line(struct lease *lease, const json_t *line);

/* Makes `cause` the lease's result. */
void lease_fail(struct lease *lease, const struct error *cause);

/* The server says that the lease has ended, perhaps because it has just taken the result. So an
 * upload may still finish, which keeps its connection for the next. */
void lease_revoke(struct lease *lease);
/* Whether polls should still name it. */
bool lease_is_held(const struct lease *lease);
