#include "server/store/leases.h"

#include "common/clock.h"
#include "common/digest.h"
#include "common/field.h"
#include "server/store/queue.h"

#define LEASE_DIGITS 32
/* How often a chunk reports its progress: less so in a large farm, whose total this bounds. */
#define LEAST_REPORT_MS 200
#define REPORTS_PER_SECOND 200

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

/* As the worker gets it. Only a worker that is new to the job gets the settings, which are long. */
static json_t *describe_task(struct db *db, const struct worker *worker, const struct chunk *chunk,
                             const char *token)
{
    json_t *task = db_row(db,
                          "SELECT ? AS lease, j.id AS job, s.name AS stage, kind, ? AS chunk,"
                          " chunks, params, iif(j.id = ?, NULL, settings) AS settings,"
                          " max(?, workers * 1000 / ?) AS report_ms FROM totals, stages AS s"
                          " JOIN jobs AS j ON j.number = s.job WHERE s.id = ?",
                          TEXT(token), INT(chunk->index), TEXT(worker->job), INT(LEAST_REPORT_MS),
                          INT(REPORTS_PER_SECOND), INT(chunk->stage));
    db_parse_member(task, "params");
    db_parse_member(task, "settings");
    json_object_set_new(task, "inputs", list_inputs(db, chunk));
    return task;
}

static json_t *lease_chunk(struct db *db, const struct worker *worker, const struct chunk *chunk)
{
    struct digest token = digest_random(LEASE_DIGITS);
    db_run(db,
           "UPDATE workers SET (job, project, scene) ="
           " (SELECT job, project, scene FROM queue WHERE stage = ?) WHERE number = ? AND job != ?",
           INT(chunk->stage), INT(worker->number), INT(chunk->job));
    db_run(db,
           "INSERT INTO leases (token, worker, job, stage, chunk, started_at)"
           " VALUES (?1, ?2, ?3, ?4, ?5, (SELECT ?6 FROM workers WHERE number = ?2 AND held = 0))",
           TEXT(token.hex), INT(worker->number), INT(chunk->job), INT(chunk->stage),
           INT(chunk->index), REAL(clock_wall()));
    if (db_integer(db, "SELECT started_at IS NULL FROM stages WHERE id = ?", INT(chunk->stage)))
        store_update_progress(db, chunk->job, chunk->stage);
    return describe_task(db, worker, chunk, token.hex);
}

static json_t *list_ended(struct db *db, const struct worker *worker)
{
    json_t *ended = json_array(), *token;
    size_t i;
    json_array_foreach (worker->leases, i, token)
        if (!db_integer(db, "SELECT 1 FROM leases WHERE token = ?", TEXT(json_string_value(token))))
            json_array_append(ended, token);
    return ended;
}

/* Takes `tasks`. */
static json_t *compose_offer(struct db *db, const struct worker *worker, json_t *tasks)
{
    json_t *ended = list_ended(db, worker);
    bool job_ended =
        *worker->job &&
        !db_integer(db, "SELECT 1 FROM jobs WHERE id = ? AND ended_at IS NULL", TEXT(worker->job));
    bool recalled = *worker->ahead && db_integer(db, "SELECT recalled FROM leases WHERE token = ?",
                                                 TEXT(worker->ahead));
    if (json_array_size(tasks) || json_array_size(ended) || job_ended || recalled)
        return json_pack("{so so sb ss*}", "tasks", tasks, "ended", ended, "job_ended", job_ended,
                         "recalled", recalled ? worker->ahead : NULL);
    json_decref(tasks);
    json_decref(ended);
    return NULL;
}

json_t *store_offer_work(struct db *db, const struct worker *worker, int64_t *job)
{
    json_t *tasks = json_array();
    *job = 0;
    for (struct chunk chunk; store_choose_chunk(db, worker->number, &chunk); *job = chunk.job)
        json_array_append_new(tasks, lease_chunk(db, worker, &chunk));
    return compose_offer(db, worker, tasks);
}

json_t *store_offer_second_run(struct db *db, const struct worker *worker, const char *token)
{
    struct lease first;
    struct error ended;
    if (!store_find_lease(db, token, &first, &ended))
        return NULL;
    db_run(db, "UPDATE totals SET chunks_doubled = chunks_doubled + 1");
    return compose_offer(db, worker, json_pack("[o]", lease_chunk(db, worker, &first.chunk)));
}

json_t *store_take_stirred_workers(struct db *db)
{
    json_t *workers = db_column(db, "SELECT worker FROM stirred");
    if (json_array_size(workers))
        db_run(db, "DELETE FROM stirred WHERE true");
    return workers;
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
    lease->worker = field_integer(row, "worker");
    json_decref(row);
    return true;
}

void store_set_lease_units(struct db *db, const struct lease *lease, int64_t units)
{
    /* Of a chunk's two runs, only the one that reported first counts. */
    db_run(db,
           "UPDATE leases AS l SET units = ? WHERE token = ? AND NOT EXISTS (SELECT 1 FROM leases"
           " WHERE stage = l.stage AND chunk = l.chunk AND token != l.token AND units)",
           INT(units), TEXT(lease->token));
    store_update_progress(db, lease->chunk.job, lease->chunk.stage);
}
