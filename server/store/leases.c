#include "server/store/leases.h"

#include "common/clock.h"
#include "common/digest.h"
#include "common/field.h"

#include <stdio.h>

#define LEASE_DIGITS 32
/* One to bake, and one to fetch or send meanwhile. */
#define LEASES_PER_WORKER 2

bool store_see_worker(struct db *db, const struct worker *worker)
{
    db_run(db,
           "INSERT INTO workers (id, name, local, seen) VALUES (?, ?, ?, ?)"
           " ON CONFLICT DO UPDATE SET seen = excluded.seen",
           TEXT(worker->id), TEXT(worker->name), INT(worker->local), REAL(clock_steady()));
    return db_run(db,
                  "DELETE FROM leases WHERE worker = ?"
                  " AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE value = token)",
                  TEXT(worker->id), JSON(worker->leases));
}

bool store_remove_worker(struct db *db, const char *id)
{
    return db_run(db, "DELETE FROM workers WHERE id = ?", TEXT(id));
}

bool store_remove_silent_workers(struct db *db, double seconds)
{
    return db_run(db, "DELETE FROM workers WHERE seen < ?", REAL(clock_steady() - seconds));
}

void store_resume_workers(struct db *db)
{
    db_run(db, "DELETE FROM workers WHERE local");
    db_run(db, "UPDATE workers SET seen = ?", REAL(clock_steady()));
}

static json_t *list_inputs(struct db *db, const struct chunk *chunk)
{
    return db_rows(db,
                   "SELECT s.name AS stage, o.chunk, o.name, o.sha256, o.size FROM needs AS n"
                   " JOIN stages AS s ON s.id = n.needed"
                   " LEFT JOIN need_ranges AS r"
                   "  ON r.stage = n.stage AND r.position = n.position AND r.chunk = ?2"
                   " CROSS JOIN outputs AS o ON o.stage = n.needed"
                   "  AND o.chunk >= coalesce(r.first, 0) AND o.chunk < coalesce(r.past, s.chunks)"
                   " WHERE n.stage = ?1 AND (n.outputs IS NULL"
                   "  OR EXISTS (SELECT 1 FROM json_each(n.outputs) WHERE value = o.name))"
                   " ORDER BY n.position, o.chunk, o.position",
                   INT(chunk->stage), INT(chunk->index));
}

static void parse_member(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_loads(field_text(object, key), JSON_DECODE_ANY, NULL));
}

/* Leases the job's first ready chunk, and returns it as the worker gets it. */
static json_t *lease_chunk(struct db *db, const struct worker *worker, int64_t job)
{
    json_t *task = db_row(db,
                          "SELECT ?2 AS lease, j.id AS job, s.name AS stage, kind, chunk, chunks,"
                          " params, settings, s.id AS number FROM chunks AS c"
                          " JOIN stages AS s ON s.id = c.stage JOIN jobs AS j ON j.number = c.job"
                          " WHERE ready AND c.job = ?1 ORDER BY c.stage, chunk LIMIT 1",
                          INT(job), TEXT(digest_random(LEASE_DIGITS).hex));
    struct chunk chunk = {job, field_integer(task, "number"), field_integer(task, "chunk")};
    db_run(db, "UPDATE chunks SET ready = 0 WHERE stage = ? AND chunk = ?", INT(chunk.stage),
           INT(chunk.index));
    db_run(db, "INSERT INTO leases (token, worker, job, stage, chunk) VALUES (?, ?, ?, ?, ?)",
           TEXT(field_text(task, "lease")), TEXT(worker->id), INT(job), INT(chunk.stage),
           INT(chunk.index));
    store_update_progress(db, job, chunk.stage);
    json_object_del(task, "number");
    parse_member(task, "params");
    parse_member(task, "settings");
    json_object_set_new(task, "inputs", list_inputs(db, &chunk));
    return task;
}

/* The job whose next chunk the worker should get, or 0. */
static int64_t choose_job(struct db *db, const struct worker *worker, int64_t loaded_job)
{
    int64_t held = db_integer(db, "SELECT count(*) FROM leases WHERE worker = ?", TEXT(worker->id));
    if (held >= LEASES_PER_WORKER)
        return 0;
    /* An idle worker stays with the job that it has loaded, or else takes the oldest. */
    if (held == 0)
        return db_integer(db,
                          "SELECT coalesce((SELECT job FROM chunks WHERE ready AND job = ?),"
                          " (SELECT min(job) FROM chunks WHERE ready))",
                          INT(loaded_job));
    /* A busy one gets a chunk ahead of time only if that leaves one for every other worker. */
    return db_integer(db,
                      "SELECT job FROM chunks WHERE ready"
                      " AND job = (SELECT job FROM leases WHERE worker = ?)"
                      " LIMIT 1 OFFSET (SELECT count(*) - 1 FROM workers)",
                      TEXT(worker->id));
}

json_t *store_offer_work(struct db *db, const struct worker *worker, int64_t *job)
{
    json_t *ended = db_column(db,
                              "SELECT value FROM json_each(?)"
                              " WHERE NOT EXISTS (SELECT 1 FROM leases WHERE token = value)",
                              JSON(worker->leases));
    int64_t loaded_job = db_integer(db, "SELECT number FROM jobs WHERE id = ? AND ended_at IS NULL",
                                    TEXT(worker->job));
    bool job_ended = *worker->job && !loaded_job;
    json_t *tasks = json_array();
    *job = 0;
    for (int64_t next; (next = choose_job(db, worker, loaded_job)); *job = next)
        json_array_append_new(tasks, lease_chunk(db, worker, next));

    if (json_array_size(tasks) || json_array_size(ended) || job_ended)
        return json_pack("{so so sb}", "tasks", tasks, "ended", ended, "job_ended", job_ended);
    json_decref(tasks);
    json_decref(ended);
    return NULL;
}

bool store_find_lease(struct db *db, const char *token, struct lease *lease, struct error *error)
{
    json_t *row =
        db_row(db, "SELECT job, stage, chunk, worker FROM leases WHERE token = ?", TEXT(token));
    if (!row)
        return error_set(error, ERROR_CONFLICT, "lease %s has ended", token);
    lease->token = token;
    lease->chunk = (struct chunk){field_integer(row, "job"), field_integer(row, "stage"),
                                  field_integer(row, "chunk")};
    snprintf(lease->worker, sizeof lease->worker, "%s", field_text(row, "worker"));
    json_decref(row);
    return true;
}

void store_set_lease_units(struct db *db, const struct lease *lease, int64_t units)
{
    db_run(db, "UPDATE leases SET units = ? WHERE token = ?", INT(units), TEXT(lease->token));
    store_update_progress(db, lease->chunk.job, lease->chunk.stage);
}
