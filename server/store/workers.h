/* The workers that the farm knows: who is there, who may work, and how well each does. */
#pragma once

#include "server/store/db.h"

/* What a worker says in a poll. */
struct worker {
    const char *id, *name;
    bool local;   /* started by the server, and ending with it */
    bool leaving; /* it takes no more chunks */
    int64_t threads, memory;
    const json_t *features;
    const char *job;      /* the id of the job that its baker has loaded, or "" */
    const json_t *leases; /* the tokens that it holds, */
    const char *ahead;    /* and that of a chunk which it has not started, or "" */
    int64_t number;       /* its row, set by store_see_worker */
};

/* Notes that the worker is alive, and ends the leases that it does not know of. True if there were
 * any. */
bool store_see_worker(struct db *db, struct worker *worker);

/* For one that holds no lease. */
void store_remove_worker(struct db *db, int64_t worker);

/* The worker's connection has closed. It is lost unless it polls again in a moment. */
void store_doubt_worker(struct db *db, int64_t worker, double lease_seconds);

/* Ends the leases of the workers that have been silent for so long. Returns the numbers of the jobs
 * that lost a chunk, as a new array. */
json_t *store_lose_silent_workers(struct db *db, double seconds);

/* The server did not listen for so long, which is not its workers' silence. */
void store_excuse_workers(struct db *db, double seconds);

/* Forgets those lost long ago, and gives those set aside long ago another try. */
void store_review_workers(struct db *db);

/* After a restart: removes the last server's own workers, and gives the rest time to come back. */
void store_resume_workers(struct db *db);

/* The number of the worker with this id, or 0. */
int64_t store_find_worker(struct db *db, const char *id, struct error *error);

/* A drained worker gets no more chunks. Either way, it is no longer set aside. */
void store_drain_worker(struct db *db, int64_t worker, bool drained);

/* A new array of that worker, or with 0 of all, as the API shows them to `project`. */
json_t *store_view_workers(struct db *db, int64_t project, int64_t worker);
