/* The scheduler: which worker gets which chunk. A lease lasts while its worker keeps polling. */
#pragma once

#include "server/store/stages.h"

#define MAX_WORKER_ID 64

/* What a worker says in a poll. */
struct worker {
    const char *id, *name;
    bool local;           /* started by the server, and ending with it */
    const char *job;      /* the id of the job that its baker has loaded, or "" */
    const json_t *leases; /* the tokens that it holds */
};

/* Notes that the worker is alive, and ends the leases that it does not know of. True if there were
 * any. */
bool store_see_worker(struct db *db, const struct worker *worker);

/* Both end the leases of the workers that they remove. True if there was such a worker. */
bool store_remove_worker(struct db *db, const char *id);
bool store_remove_silent_workers(struct db *db, double seconds);

/* After a restart: removes the last server's own workers, and gives the rest time to come back. */
void store_resume_workers(struct db *db);

/* Leases the worker its next chunks. Returns the new answer to its poll, or NULL if there is
 * nothing to tell it. `*job` is the job of any new lease, or 0. */
json_t *store_offer_work(struct db *db, const struct worker *worker, int64_t *job);

struct lease {
    const char *token;
    struct chunk chunk;
    char worker[MAX_WORKER_ID + 1];
};

/* Fails with ERROR_CONFLICT if the lease has ended. `token` is borrowed. */
bool store_find_lease(struct db *db, const char *token, struct lease *lease, struct error *error);

void store_set_lease_units(struct db *db, const struct lease *lease, int64_t units);
