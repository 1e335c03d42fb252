/* The server's shared state: the store behind one lock, and the requests that wait for it to
 * change. Any thread may call these. */
#pragma once

#include "common/memory.h"
#include "server/data.h"
#include "server/store/leases.h"

#include <microhttpd.h>
#include <pthread.h>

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
};

struct farm {
    struct data *data;
    double lease_seconds;
    int chores; /* an eventfd, readable when blobs may have lost their owners */

    pthread_mutex_t lock; /* guards the rest */
    struct db *db;
    ARRAY(struct waiter *) waiters;
    bool closing;
};

/* Opens the store, and takes up the jobs of the last run. `data` is borrowed. */
struct farm *farm_new(struct data *data, double lease_seconds, struct error *error);
void farm_free(struct farm *farm);

/* Resumes every waiter, and admits no more. */
void farm_close(struct farm *farm);

/* Enforces deadlines. Call it several times a second. */
void farm_tick(struct farm *farm);

/* Takes the lock and starts a transaction. */
struct db *farm_begin(struct farm *farm, bool durable);
/* Commits if `succeeded`, and releases the lock. Returns whether all went well. */
bool farm_end(struct farm *farm, bool succeeded, struct error *error);

/* The rest go between farm_begin and farm_end. */

/* Suspends the connection, unless its deadline has passed or the farm is closing. Only a handler or
 * a content reader of that connection may call it. */
bool farm_wait(struct farm *farm, struct waiter *waiter);

void farm_announce_change(struct farm *farm, int64_t job);

/* Sets waiter->offer if there is news for its worker. */
void farm_make_offer(struct farm *farm, struct waiter *waiter);

/* Answers the waiting polls for which there is news: that of one worker, or with NULL all. */
void farm_offer_work(struct farm *farm, const char *worker);

/* Ends any waiting poll of this worker without news, because it has sent a newer one. */
void farm_dismiss_polls(struct farm *farm, const char *worker);

/* libmicrohttpd does not watch a suspended connection, so it may have closed unnoticed. */
bool waiter_has_left(const struct waiter *waiter);
