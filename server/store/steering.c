#include "server/store/steering.h"

#include "common/field.h"
#include "common/protocol.h"
#include "server/store/jobs.h"
#include "server/store/log.h"
#include "server/store/matching.h"
#include "server/store/projects.h"
#include "server/store/views.h"

static bool refuse_state(struct db *db, int64_t job, const char *rule, struct error *error)
{
    json_t *row = db_row(db, "SELECT id, state FROM jobs WHERE number = ?", INT(job));
    error_format(error, ERROR_CONFLICT, "the state of job %s is %s: %s", field_text(row, "id"),
                 field_text(row, "state"), rule);
    json_decref(row);
    return false;
}

bool store_pause_job(struct db *db, int64_t job, bool paused, struct error *error)
{
    if (store_job_has_ended(db, job))
        return refuse_state(db, job, "only a queued or running job pauses and resumes", error);
    if (db_run(db,
               "UPDATE jobs SET paused = ?1, revision = revision + 1"
               " WHERE number = ?2 AND paused != ?1",
               INT(paused), INT(job)))
        store_log(db, job, paused ? "paused" : "resumed");
    db_run(db,
           "UPDATE leases SET recalled = ? WHERE started_at IS NULL"
           " AND stage IN (SELECT stage FROM queue WHERE job = ?)",
           INT(paused), INT(job));
    return true;
}

bool store_set_priority(struct db *db, int64_t job, int64_t priority, struct error *error)
{
    if (store_job_has_ended(db, job))
        return refuse_state(db, job, "only a queued or running job takes a priority", error);
    db_run(db, "UPDATE jobs SET priority = ?, revision = revision + 1 WHERE number = ?",
           INT(priority), INT(job));
    store_log(db, job, "priority set to %lld", (long long)priority);
    return true;
}

void store_requeue_job(struct db *db, int64_t job)
{
    db_run(db,
           "UPDATE jobs SET state = 'queued', message = 'Waiting for a worker', fraction = 0,"
           " paused = 0, error_code = NULL, error_message = NULL, started_at = NULL,"
           " ended_at = NULL, revision = revision + 1 WHERE number = ? AND ended_at IS NOT NULL",
           INT(job));
    db_run(db, "DELETE FROM notes WHERE job = ?", INT(job));
    store_restart_job(db, job);
}

void store_restart_running_jobs(struct db *db)
{
    json_t *jobs = db_column(db, "SELECT number FROM jobs WHERE state = 'running'"), *job;
    size_t i;
    json_array_foreach (jobs, i, job) {
        store_log(db, json_integer_value(job), "starts again, after an upgrade or a restore");
        store_requeue_job(db, json_integer_value(job));
    }
    json_decref(jobs);
}

bool store_retry_job(struct db *db, int64_t job, struct error *error)
{
    int64_t project = db_integer(
        db, "SELECT project FROM jobs WHERE number = ? AND state IN ('failed', 'cancelled')",
        INT(job));
    if (!project)
        return refuse_state(db, job, "only a failed or cancelled job can be retried", error);
    if (!store_check_queue(db, project, 1, error))
        return false;
    db_run(db, "UPDATE jobs SET remakes = 0 WHERE number = ?", INT(job));
    store_log(db, job, "retried");
    store_requeue_job(db, job);
    return true;
}

/* A column `bytes`, in words. */
#define IN_WORDS "iif(bytes < 1e9, printf('%.0f MB', bytes / 1e6), printf('%.1f GB', bytes / 1e9))"

/* False if each unfinished stage has a worker that could take it: an available one, or with
 * `any_state` one that the farm knows. There must be some such worker. */
static bool find_unmet_need(struct db *db, int64_t job, bool any_state, struct error *need)
{
    json_t *row =
        db_row(db,
               "SELECT name, (SELECT " IN_WORDS " FROM (SELECT q.memory AS bytes)) AS needed,"
               " (SELECT group_concat(value, ' and ') FROM json_each(q.features)) AS features,"
               " (SELECT " IN_WORDS " FROM (SELECT w.memory AS bytes FROM workers AS w"
               "  WHERE (?2 OR available) AND" HAS_FEATURES ") ORDER BY bytes DESC) AS largest"
               " FROM stages AS q WHERE job = ?1 AND state != 'done' AND chunks"
               " AND NOT EXISTS (SELECT 1 FROM workers AS w WHERE (?2 OR available) AND" FITS ")"
               " ORDER BY memory DESC LIMIT 1",
               INT(job), INT(any_state));
    bool found = row;
    const char *features = field_text(row, "features");
    if (*field_text(row, "largest"))
        error_format(need, ERROR_TOO_LARGE,
                     "Stage %s needs %s of memory, and the largest worker%s%s allows %s",
                     field_text(row, "name"), field_text(row, "needed"), *features ? " with " : "",
                     features, field_text(row, "largest"));
    else if (found)
        error_format(need, ERROR_UNAVAILABLE, "Stage %s needs %s, which no worker has",
                     field_text(row, "name"), features);
    json_decref(row);
    return found;
}

void store_refuse_unfit_job(struct db *db, int64_t job)
{
    struct error need;
    if (db_integer(db, "SELECT 1 FROM workers LIMIT 1") && find_unmet_need(db, job, true, &need) &&
        (need.code == ERROR_TOO_LARGE ||
         !db_integer(db, "SELECT 1 FROM workers WHERE NOT local LIMIT 1")))
        store_fail_job(db, job, &need);
}

/* A new sentence, or NULL if nothing holds the job up but other jobs. */
static json_t *explain_wait(struct db *db, int64_t job, const json_t *row)
{
    struct error need;
    if (field_integer(row, "disk_full"))
        return json_string("The server's disk is full");
    if (field_integer(row, "workers"))
        return find_unmet_need(db, job, false, &need) ? json_string(need.message) : NULL;
    return json_string(db_integer(db, "SELECT 1 FROM workers WHERE NOT lost LIMIT 1")
                           ? "Every worker is drained or set aside"
                           : "No worker is connected");
}

void store_view_steering(struct db *db, int64_t job, json_t *view)
{
    json_t *row =
        db_row(db, "SELECT priority, paused, disk_full, workers FROM jobs, totals WHERE number = ?",
               INT(job));
    bool live = !job_has_ended(view), paused = live && field_integer(row, "paused");
    json_t *waiting = live ? explain_wait(db, job, row) : NULL;
    json_t *progress = json_object_get(view, "progress");
    if (paused || waiting)
        json_object_set_new(progress, "eta_seconds", json_null());
    /* A new farm's workers take a moment to join, and "Waiting for a worker" says that already. */
    if (paused)
        json_object_set_new(progress, "message", json_string("Paused"));
    else if (waiting && (field_integer(row, "workers") || field_is(view, "state", "running")))
        json_object_set(progress, "message", waiting);
    json_object_update_new(view,
                           json_pack("{sO sb so?}", "priority", json_object_get(row, "priority"),
                                     "paused", paused, "waiting", waiting));
    json_decref(row);
}
