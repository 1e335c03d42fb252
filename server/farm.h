/* The server's shared state: the store behind one lock, and the requests that wait for it to
 * change. Any thread may call these. */
#pragma once

#include "common/memory.h"
#include "server/data.h"
#include "server/store/leases.h"

#include <microhttpd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

/* A suspended connection. It is resumed when what it waits for happens, at its deadline, or when
 * the farm closes. */
struct waiter {
    struct MHD_Connection *connection;
    double deadline; /* on the steady clock */
    enum {
        WAIT_FOR_CHANGE,
        WAIT_FOR_END,
        WAIT_FOR_WORK
    } kind;
    int64_t job;          /* for the first two kinds */
    struct worker worker; /* for the last, */
    json_t *offer;        /* which is resumed with this set, if there is news */
    bool due;             /* it has news, and waits for its turn */
    double resumed_at;
    TAILQ_ENTRY(waiter) link;
};
TAILQ_HEAD(waiters, waiter);

/* A job's progress is noted in the slot of its number, and a neighbour's streams find no news. */
#define PROGRESS_SLOTS 1024

struct farm {
    struct data *data;
    double lease_seconds;
    int chores;                 /* an eventfd, readable when there is something for the janitor */
    _Atomic double refused_at;  /* when the disk last had no room for a result */
    _Atomic double lag;         /* the longest that a resumed poll has lately waited for a thread */
    bool failing;               /* the last tick did; for its thread only */
    pthread_mutex_t collecting; /* for blobs_collect, which takes it before the lock */

    pthread_mutex_t lock; /* guards the rest */
    struct db *db;
    struct waiters watchers, polls; /* each in the order of arrival */
    void *polls_by_worker;          /* a tsearch tree */
    bool progressed[PROGRESS_SLOTS];
    int wakes_left; /* for streams, until the next tick */
    double ticked_at, reviewed_at, next_rescue;
    json_t *history; /* of the load, once a second */

    json_t *vetted;      /* its keys are the files that have passed a vetting, */
    double vetted_since; /* since this time */
    int64_t chunks_done;
    bool closing;
};

/* Opens the store, and takes up the jobs of the last run. `data` is borrowed. */
struct farm *farm_new(struct data *data, double lease_seconds, struct error *error);
void farm_free(struct farm *farm);

/* Resumes every waiter, and admits no more. */
void farm_close(struct farm *farm);

/* Enforces deadlines, and commits what has waited. Call it ten times a second. */
void farm_tick(struct farm *farm);

/* Takes the lock and starts a transaction. */
struct db *farm_begin(struct farm *farm, bool durable);
/* Commits if `succeeded`, and releases the lock. Returns whether all went well. */
bool farm_end(struct farm *farm, bool succeeded, struct error *error);

/* The same for upkeep, whose failure has nobody to go to but the log. */
bool farm_commit(struct farm *farm);

/* Has it remove the files that have lost their owners, soon. */
void farm_call_janitor(struct farm *farm);

/* The rest go between farm_begin and farm_end. */

/* Suspends the connection, unless its deadline has passed or the farm is closing. Only a handler or
 * a content reader of that connection may call it. A worker may have one poll waiting. */
bool farm_wait(struct farm *farm, struct waiter *waiter);
void farm_resume(struct farm *farm, struct waiter *waiter);

/* The worker's waiting poll, or NULL. */
struct waiter *farm_find_poll(struct farm *farm, int64_t worker);

/* Wakes those who watch the job: at once, or for mere progress at the next tick. */
void farm_announce_change(struct farm *farm, int64_t job);
void farm_announce_progress(struct farm *farm, int64_t job);
/* The same for an array of jobs' numbers, which it takes, and then farm_offer_work. */
void farm_announce_changes(struct farm *farm, json_t *jobs);

/* libmicrohttpd does not watch a suspended connection, so it may have closed unnoticed. */
bool waiter_has_left(const struct waiter *waiter);

/* dispatch.c */

/* Sets poll->offer if there is news for its worker. */
void farm_make_offer(struct farm *farm, struct waiter *poll);

/* Answers the waiting polls for which there is news. If the cause is the end of a lease, its worker
 * has the first choice, since it holds what it has just made; otherwise `ended` is NULL. */
void farm_offer_work(struct farm *farm, const struct lease *ended);

/* The cheap part of that, for when no chunk has become ready: it answers only the workers whose
 * leases or jobs have changed. */
void farm_tell_workers(struct farm *farm);

/* Finds idle workers something to do among the chunks that others hold. */
void farm_rescue_chunks(struct farm *farm);
