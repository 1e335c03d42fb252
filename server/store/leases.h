/* A lease is one attempt at one chunk. It lasts while its worker keeps polling. */
#pragma once

#include "server/store/stages.h"
#include "server/store/workers.h"

/* Leases the worker its next chunks. Returns the new answer to its poll, or NULL if there is
 * nothing to tell it. `*job` is the job of any new lease, or 0. */
json_t *store_offer_work(struct db *db, const struct worker *worker, int64_t *job);

/* Leases an idle worker the chunk of another's lease, and returns the new answer to its poll. */
json_t *store_offer_second_run(struct db *db, const struct worker *worker, const char *token);

/* The numbers of the workers whose leases or jobs have changed since the last call. */
json_t *store_take_stirred_workers(struct db *db);

struct lease {
    const char *token;
    struct chunk chunk;
    int64_t worker;
};

/* Fails with ERROR_CONFLICT if the lease has ended. `token` is borrowed. */
bool store_find_lease(struct db *db, const char *token, struct lease *lease, struct error *error);

void store_set_lease_units(struct db *db, const struct lease *lease, int64_t units);
