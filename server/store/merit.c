#include "server/store/merit.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/limits.h"
#include "server/store/log.h"

/* What is left of a worker's past times after each new one. */
#define MEMORY 0.9

static void measure(struct db *db, const struct lease *lease, double seconds)
{
    db_run(db,
           "UPDATE workers SET chunks_done = chunks_done + 1, streak = 0, strikes = 0,"
           " (expected, spent) = (SELECT"
           "  iif(s.chunks_done, expected * ?1 + baker_seconds / s.chunks_done, expected),"
           "  iif(s.chunks_done, spent * ?1 + ?2, spent) FROM stages AS s WHERE s.id = ?3)"
           " WHERE number = ?4",
           REAL(MEMORY), REAL(seconds), INT(lease->chunk.stage), INT(lease->worker));
}

/* The loser would have needed longer still, so its time can only lower its speed. */
static void measure_loser(struct db *db, const struct lease *lease, double seconds)
{
    json_t *loser =
        db_row(db,
               "SELECT worker, ? - started_at AS spent,"
               " ? * (SELECT speed FROM workers WHERE number = ?3) AS expected FROM leases"
               " WHERE stage = ? AND chunk = ? AND worker != ?3 AND started_at IS NOT NULL",
               REAL(clock_wall()), REAL(seconds), INT(lease->worker), INT(lease->chunk.stage),
               INT(lease->chunk.index));
    if (loser)
        db_run(db,
               "UPDATE workers SET expected = expected * ?1 + ?2, spent = spent * ?1 + ?3"
               " WHERE number = ?4 AND ?2 < speed * ?3",
               REAL(MEMORY), REAL(field_number(loser, "expected")),
               REAL(field_number(loser, "spent")), INT(field_integer(loser, "worker")));
    json_decref(loser);
}

static void strike(struct db *db, int64_t job, const json_t *failure)
{
    int64_t worker = field_integer(failure, "worker");
    db_run(db, "UPDATE workers SET strikes = strikes + 1 WHERE number = ?", INT(worker));
    if (db_run(db,
               "UPDATE workers SET set_aside_at = ?, strikes = ?2,"
               " reason = ?3, reason_project = (SELECT project FROM jobs WHERE number = ?5)"
               " WHERE number = ?4 AND strikes >= ?2 AND set_aside_at IS NULL",
               REAL(clock_wall()), INT(MAX_WORKER_STRIKES), TEXT(field_text(failure, "message")),
               INT(worker), INT(job)))
        store_log(db, job, "worker %s is set aside: it fails chunks that others finish",
                  field_text(failure, "name"));
}

void store_credit_worker(struct db *db, const struct lease *lease, double seconds)
{
    const struct chunk *chunk = &lease->chunk;
    measure_loser(db, lease, seconds);
    measure(db, lease, seconds);
    db_run(db,
           "INSERT INTO finishers (stage, chunk, id, name)"
           " SELECT ?, ?, id, name FROM workers WHERE number = ?",
           INT(chunk->stage), INT(chunk->index), INT(lease->worker));
    db_run(db, "UPDATE totals SET chunks_done = chunks_done + 1, baker_seconds = baker_seconds + ?",
           REAL(seconds));
    json_t *failures = db_rows(db,
                               "SELECT worker, name, message FROM failures"
                               " JOIN workers ON number = worker"
                               " WHERE stage = ? AND chunk = ? AND worker != ?",
                               INT(chunk->stage), INT(chunk->index), INT(lease->worker));
    for (size_t i = 0; i < json_array_size(failures); i++)
        strike(db, chunk->job, json_array_get(failures, i));
    json_decref(failures);
}

void store_blame_worker(struct db *db, const struct lease *lease, const char *message)
{
    const struct chunk *chunk = &lease->chunk;
    json_t *names = db_row(db,
                           "UPDATE workers SET chunks_failed = chunks_failed + 1,"
                           " streak = streak + 1 WHERE number = ? RETURNING name AS worker,"
                           " (SELECT s.name FROM stages AS s WHERE s.id = ?) AS stage",
                           INT(lease->worker), INT(chunk->stage));
    store_log(db, chunk->job, "worker %s failed chunk %lld of stage %s: %s",
              field_text(names, "worker"), (long long)chunk->index, field_text(names, "stage"),
              message);
    json_decref(names);
    db_run(db, "REPLACE INTO failures (stage, chunk, worker, message) VALUES (?, ?, ?, ?)",
           INT(chunk->stage), INT(chunk->index), INT(lease->worker), TEXT(message));
    db_run(db, "UPDATE totals SET chunks_failed = chunks_failed + 1");
}
