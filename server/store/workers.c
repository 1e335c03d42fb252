#include "server/store/workers.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/limits.h"
#include "server/store/jobs.h"
#include "server/store/log.h"
#include "server/store/views.h"

/* A proxy may close a connection under a living worker, which is back well within this. */
#define RECONNECT_SECONDS 1.5
/* How long a lost worker is listed. One that was drained stays drained for as long. */
#define REMEMBER_SECONDS 600
#define SET_ASIDE_SECONDS 600

static int64_t enrol(struct db *db, const struct worker *worker)
{
    return db_integer(db,
                      "INSERT INTO workers (id, name, local, leaving, threads, memory, features,"
                      " seen, joined_at) VALUES (?, ?, ?, ?, ?, ?, coalesce(?, '[]'), ?, ?)"
                      " ON CONFLICT DO UPDATE SET seen = excluded.seen, lost = 0,"
                      " leaving = excluded.leaving RETURNING number",
                      TEXT(worker->id), TEXT(worker->name), INT(worker->local),
                      INT(worker->leaving), INT(worker->threads), INT(worker->memory),
                      JSON(worker->features), REAL(clock_steady()), REAL(clock_wall()));
}

static bool is_listed(const json_t *tokens, const json_t *token)
{
    for (size_t i = 0; i < json_array_size(tokens); i++)
        if (json_equal(json_array_get(tokens, i), token))
            return true;
    return false;
}

bool store_see_worker(struct db *db, struct worker *worker)
{
    worker->number =
        db_integer(db, "SELECT number FROM workers WHERE id = ? AND NOT lost AND leaving = ?",
                   TEXT(worker->id), INT(worker->leaving));
    if (worker->number)
        db_run(db, "UPDATE workers SET seen = ? WHERE number = ?", REAL(clock_steady()),
               INT(worker->number));
    else
        worker->number = enrol(db, worker);

    json_t *held = db_column(db, "SELECT token FROM leases WHERE worker = ?", INT(worker->number));
    int64_t ended = 0;
    size_t i;
    json_t *token;
    json_array_foreach (held, i, token)
        if (!is_listed(worker->leases, token))
            ended +=
                db_run(db, "DELETE FROM leases WHERE token = ?", TEXT(json_string_value(token)));
    json_decref(held);
    return ended;
}

void store_remove_worker(struct db *db, int64_t worker)
{
    db_run(db, "DELETE FROM workers WHERE number = ?", INT(worker));
}

void store_doubt_worker(struct db *db, int64_t worker, double lease_seconds)
{
    db_run(db, "UPDATE workers SET seen = min(seen, ?) WHERE number = ?",
           REAL(clock_steady() - lease_seconds + RECONNECT_SECONDS), INT(worker));
}

/* Machines come and go, so it takes many losses to lay the blame on the chunk. */
static void count_loss(struct db *db, const json_t *lease)
{
    int64_t job = field_integer(lease, "job"), chunk = field_integer(lease, "chunk");
    store_log(db, job, "worker %s was lost with chunk %lld of stage %s",
              field_text(lease, "worker"), (long long)chunk, field_text(lease, "name"));
    db_run(db, "UPDATE totals SET chunks_lost = chunks_lost + 1");
    if (db_integer(db,
                   "UPDATE chunks SET losses = losses + 1 WHERE stage = ? AND chunk = ?"
                   " RETURNING losses",
                   INT(field_integer(lease, "stage")), INT(chunk)) < MAX_CHUNK_LOSSES)
        return;
    struct error reason;
    error_format(&reason, ERROR_UNAVAILABLE,
                 "%d workers were lost while they baked chunk %lld of stage %s", MAX_CHUNK_LOSSES,
                 (long long)chunk, field_text(lease, "name"));
    store_fail_job(db, job, &reason);
}

json_t *store_lose_silent_workers(struct db *db, double seconds)
{
    json_t *jobs = json_array();
    if (!db_run(db, "UPDATE workers SET lost = 1 WHERE seen < ? AND NOT lost",
                REAL(clock_steady() - seconds)))
        return jobs;
    json_t *leases = db_rows(db, "SELECT w.name AS worker, l.job, stage, chunk, s.name"
                                 " FROM workers AS w CROSS JOIN leases AS l ON l.worker = w.number"
                                 " JOIN stages AS s ON s.id = stage"
                                 " WHERE lost AND l.started_at IS NOT NULL");
    db_run(db, "DELETE FROM leases WHERE worker IN (SELECT number FROM workers WHERE lost)");
    db_run(db, "DELETE FROM workers WHERE lost AND (leaving OR local)");
    size_t i;
    json_t *lease;
    json_array_foreach (leases, i, lease) {
        count_loss(db, lease);
        json_array_append(jobs, json_object_get(lease, "job"));
    }
    json_decref(leases);
    return jobs;
}

void store_excuse_workers(struct db *db, double seconds)
{
    db_run(db, "UPDATE workers SET seen = min(seen + ?, ?) WHERE NOT lost", REAL(seconds),
           REAL(clock_steady()));
}

void store_review_workers(struct db *db)
{
    db_run(db, "DELETE FROM workers WHERE lost AND seen < ?",
           REAL(clock_steady() - REMEMBER_SECONDS));
    db_run(db,
           "UPDATE workers SET set_aside_at = NULL, reason = NULL, strikes = strikes - 1"
           " WHERE set_aside_at < ?",
           REAL(clock_wall() - SET_ASIDE_SECONDS));
}

void store_resume_workers(struct db *db)
{
    db_run(db, "DELETE FROM leases WHERE worker IN (SELECT number FROM workers WHERE local)");
    db_run(db, "DELETE FROM workers WHERE local");
    db_run(db, "UPDATE workers SET seen = ?", REAL(clock_steady()));
    db_run(db, "UPDATE totals SET disk_full = 0");
}

int64_t store_find_worker(struct db *db, const char *id, struct error *error)
{
    int64_t worker = db_integer(db, "SELECT number FROM workers WHERE id = ?", TEXT(id));
    if (!worker)
        error_format(error, ERROR_NOT_FOUND, "there is no worker %s", id);
    return worker;
}

void store_drain_worker(struct db *db, int64_t worker, bool drained)
{
    db_run(db,
           "UPDATE workers SET drained = ?, set_aside_at = NULL, reason = NULL, strikes = 0,"
           " streak = 0 WHERE number = ?",
           INT(drained), INT(worker));
    if (drained)
        db_run(db, "UPDATE leases SET recalled = 1 WHERE worker = ? AND started_at IS NULL",
               INT(worker));
}

#define JOINED_AT SQL_DATE("joined_at")

json_t *store_view_workers(struct db *db, int64_t project, int64_t worker)
{
    json_t *workers = db_rows(
        db,
        "SELECT w.id, w.name, CASE WHEN lost THEN 'lost' WHEN set_aside_at THEN 'set_aside'"
        "  WHEN available THEN iif(held, 'busy', 'idle')"
        "  ELSE iif(held, 'draining', 'drained') END AS state,"
        " iif(reason IS NULL, NULL, printf('It failed %d chunks that others finished%s', ?5,"
        "  iif(reason_project = ?1, ': ' || reason, ''))) AS reason,"
        " iif(local, 'true', 'false') AS local, threads, nullif(memory, 0) AS memory,"
        " features, iif(spent, round(speed, 2), NULL) AS speed, chunks_done, chunks_failed,"
        " " JOINED_AT " AS joined_at, round(?3 - seen, 1) AS silent_seconds,"
        " (SELECT json_object('job', j.id, 'job_name', j.name, 'stage', s.name, 'chunk', chunk,"
        "   'seconds', round(max(?4 - l.started_at, 0), 1)) FROM leases AS l"
        "  JOIN stages AS s ON s.id = l.stage JOIN jobs AS j ON j.number = l.job"
        "  WHERE worker = w.number AND l.started_at IS NOT NULL AND j.project = ?1) AS chunk"
        " FROM workers AS w WHERE ?2 IN (0, w.number) ORDER BY w.name, joined_at",
        INT(project), INT(worker), REAL(clock_steady()), REAL(clock_wall()),
        INT(MAX_WORKER_STRIKES));
    size_t i;
    json_t *row;
    json_array_foreach (workers, i, row) {
        db_parse_member(row, "local");
        db_parse_member(row, "features");
        db_parse_member(row, "chunk");
    }
    return workers;
}
