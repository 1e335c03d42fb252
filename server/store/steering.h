/* What people do to a job's place in the queue, and why a job is not moving. */
#pragma once

#include "server/store/db.h"

/* Each fails with ERROR_CONFLICT if the job has ended. */
bool store_pause_job(struct db *db, int64_t job, bool paused, struct error *error);
bool store_set_priority(struct db *db, int64_t job, int64_t priority, struct error *error);

/* Queues a failed or cancelled job again. Fails for any other, or if its project's queue is full.
 */
bool store_retry_job(struct db *db, int64_t job, struct error *error);

/* Queues a job in any state again, from its uploads. */
void store_requeue_job(struct db *db, int64_t job);
void store_restart_running_jobs(struct db *db);

/* Fails the job if no worker that the farm knows has the memory for it; or if it needs a feature
 * that the server's own workers lack, and there are no others. */
void store_refuse_unfit_job(struct db *db, int64_t job);

/* Adds priority, paused and waiting to the job's view, and lets its message tell of them. */
void store_view_steering(struct db *db, int64_t job, json_t *view);
