#include "server/store/queue.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/limits.h"
#include "server/store/matching.h"

/* One to bake, and one to fetch or send meanwhile. */
#define LEASES_PER_WORKER 2
/* A change of job costs a worker its loaded scene, so projects take turns of about this long. */
#define TURN_SECONDS 5.0

/* A chunk is late after this many times its stage's mean, and then some. */
#define LATE_FACTOR 2.0
#define LATE_SECONDS 0.25
/* While its stage has no mean: the second is for a stage's only chunk on an untried worker. */
#define LATE_UNMEASURED_SECONDS 30.0
#define LATE_UNTRIED_SECONDS 0.5
/* A worker this many times as fast as a chunk's holder need not wait until the chunk is late. */
#define MUCH_FASTER 3.0

/* Finding each a rival reads every idle worker, so the rest wait for the next round. */
#define STRAGGLERS_PER_ROUND 32

/* How little the worker `w` is trusted with the chunk `c`, which has failed before. */
#define DISTRUST                                                                             \
    " 3 * EXISTS (SELECT 1 FROM failures AS f WHERE f.stage = c.stage AND f.chunk = c.chunk" \
    " AND f.worker = w.number) + iif(w.streak, 2, NOT w.chunks_done)"

/* The first chunk of `q` that the worker ?1 may take. One that has failed goes to the most trusted
 * workers, so that a few broken ones cannot fail a job. With ?3, the worker may take no other. */
#define FIRST_CHUNK                                                                             \
    "SELECT q.job, q.stage, q.priority, (SELECT chunk FROM chunks AS c INDEXED BY chunks_ready" \
    "  WHERE c.stage = q.stage AND c.ready AND iif(c.failures," DISTRUST " <="                  \
    "   (SELECT min(" DISTRUST ") FROM workers AS w WHERE w.available AND" FITS "), NOT ?3)"    \
    "  ORDER BY chunk LIMIT 1) AS next FROM workers AS w CROSS JOIN queue AS q"                 \
    " WHERE w.number = ?1 AND" IS_RUNNABLE " AND" FITS " AND next IS NOT NULL"

/* A worker that fails chunk after chunk gets no fresh one until it is known whose fault that is. */
static bool is_on_probation(struct db *db, const json_t *worker)
{
    return field_integer(worker, "streak") >= MAX_WORKER_STRIKES &&
           db_integer(db, "SELECT count(*) FROM failures WHERE worker = ?",
                      INT(field_integer(worker, "number"))) >= MAX_WORKER_STRIKES;
}

/* By priority; then the job that the worker has loaded; then the oldest. */
static json_t *choose_in_project(struct db *db, const json_t *worker, int64_t project)
{
    int64_t number = field_integer(worker, "number"), loaded = field_integer(worker, "job");
    bool probation = is_on_probation(db, worker);
    json_t *first = db_row(
        db, FIRST_CHUNK " AND q.project = ?2 ORDER BY q.priority DESC, q.job, q.stage LIMIT 1",
        INT(number), INT(project), INT(probation));
    if (!first || field_integer(first, "job") == loaded ||
        field_integer(worker, "project") != project)
        return first;
    json_t *warm =
        db_row(db, FIRST_CHUNK " AND q.job = ?2 AND q.priority >= ?4 ORDER BY q.stage LIMIT 1",
               INT(number), INT(loaded), INT(probation), INT(field_integer(first, "priority")));
    if (!warm)
        return first;
    json_decref(first);
    return warm;
}

/* First the project with the fewest other workers for its share. Time breaks ties, which is what
 * shares out a single worker. */
static json_t *choose_fairly(struct db *db, const json_t *worker)
{
    json_t *projects =
        db_column(db,
                  "SELECT id FROM projects WHERE EXISTS"
                  " (SELECT 1 FROM queue AS q WHERE project = id AND" IS_RUNNABLE ")"
                  " ORDER BY 1.0 * (busy - (id = ?1 AND ?2)) / share, used - (id = ?1) * ?3",
                  INT(field_integer(worker, "project")), INT(field_integer(worker, "held")),
                  REAL(TURN_SECONDS));
    json_t *choice = NULL;
    for (size_t i = 0; !choice && i < json_array_size(projects); i++)
        choice = choose_in_project(db, worker, json_integer_value(json_array_get(projects, i)));
    json_decref(projects);
    return choice;
}

/* Only if that leaves a chunk for every other worker. */
static bool may_fetch_ahead(struct db *db, int64_t job)
{
    return db_integer(
        db, "SELECT sum(ready) >= (SELECT workers FROM totals) FROM queue WHERE job = ?", INT(job));
}

bool store_choose_chunk(struct db *db, int64_t number, struct chunk *chunk)
{
    json_t *worker = db_row(db,
                            "SELECT number, held, job, project, streak FROM workers"
                            " WHERE number = ? AND available AND held < ?",
                            INT(number), INT(LEASES_PER_WORKER));
    bool busy = field_integer(worker, "held");
    int64_t loaded = field_integer(worker, "job");
    json_t *choice =
        worker && (!busy || may_fetch_ahead(db, loaded)) ? choose_fairly(db, worker) : NULL;
    *chunk = (struct chunk){field_integer(choice, "job"), field_integer(choice, "stage"),
                            field_integer(choice, "next")};
    json_decref(choice);
    json_decref(worker);
    return chunk->job && (!busy || chunk->job == loaded);
}

static bool has_idle_worker(struct db *db)
{
    return db_integer(db, "SELECT 1 FROM workers AS w WHERE" IS_IDLE " LIMIT 1");
}

json_t *store_choose_idle_workers(struct db *db)
{
    if (!has_idle_worker(db))
        return json_array();
    /* A few more than there are chunks, since those that failed a chunk may not take it. */
    return db_column(
        db,
        "WITH runnable AS MATERIALIZED (SELECT * FROM queue AS q WHERE" IS_RUNNABLE "),"
        " least AS MATERIALIZED (SELECT min(memory) AS memory, features FROM runnable GROUP BY 2)"
        " SELECT number FROM workers AS w WHERE EXISTS (SELECT 1 FROM runnable) AND" IS_IDLE
        " AND EXISTS (SELECT 1 FROM least AS q WHERE" FITS ")"
        " ORDER BY streak > 0, speed * ?1 < 1, job IN (SELECT job FROM runnable) DESC,"
        "  scene IN (SELECT scene FROM runnable) DESC, speed DESC"
        " LIMIT (SELECT coalesce(sum(ready) + ?2, 0) FROM runnable)",
        REAL(MUCH_FASTER), INT(MAX_CHUNK_FAILURES));
}

void store_charge_project(struct db *db, int64_t job, double seconds)
{
    db_run(db,
           "UPDATE projects SET used = used + ? / share"
           " WHERE id = (SELECT project FROM jobs WHERE number = ?)",
           REAL(seconds), INT(job));
}

void store_level_projects(struct db *db)
{
    db_run(db,
           "UPDATE projects SET used = (SELECT max(used) FROM projects) - ?1"
           " WHERE used < (SELECT max(used) FROM projects) - ?1",
           REAL(2 * TURN_SECONDS));
}

void store_recall_chunks(struct db *db)
{
    if (!has_idle_worker(db))
        return;
    db_run(db, "UPDATE leases SET recalled = 1 WHERE token IN (SELECT token FROM leases AS l"
               " JOIN queue AS q USING (stage) WHERE started_at IS NULL AND NOT recalled AND EXISTS"
               "  (SELECT 1 FROM workers AS w WHERE" IS_IDLE " AND NOT streak AND" FITS ")"
               " LIMIT max(0, (SELECT count(*) FROM workers AS w WHERE" IS_IDLE ") -"
               "  (SELECT count(*) FROM leases WHERE started_at IS NULL AND recalled)))");
}

json_t *store_list_stragglers(struct db *db)
{
    if (!has_idle_worker(db))
        return json_array();
    return db_column(
        db,
        "SELECT token FROM leases AS l CROSS JOIN workers AS h ON h.number = l.worker"
        " CROSS JOIN stages AS s ON s.id = l.stage CROSS JOIN queue AS q ON q.stage = l.stage"
        " WHERE NOT paused AND l.started_at IS NOT NULL"
        " AND (h.speed * ?2 < (SELECT min(max(speed), 1) FROM workers AS w WHERE" IS_IDLE ")"
        "  OR ?1 - l.started_at > CASE"
        "   WHEN s.chunks_done THEN ?3 * baker_seconds / s.chunks_done + ?4"
        "   WHEN s.chunks = 1 AND NOT spent THEN ?5 ELSE ?6 END)"
        " AND (SELECT count(*) FROM leases WHERE stage = l.stage AND chunk = l.chunk) = 1"
        " ORDER BY l.started_at LIMIT ?7",
        REAL(clock_wall()), REAL(MUCH_FASTER), REAL(LATE_FACTOR), REAL(LATE_SECONDS),
        REAL(LATE_UNTRIED_SECONDS), REAL(LATE_UNMEASURED_SECONDS), INT(STRAGGLERS_PER_ROUND));
}

int64_t store_choose_rival(struct db *db, const char *token)
{
    /* Two of the server's own workers share its cores, so neither would win by much. */
    return db_integer(
        db,
        "SELECT w.number FROM leases AS l CROSS JOIN workers AS h ON h.number = l.worker"
        " CROSS JOIN queue AS q ON q.stage = l.stage CROSS JOIN workers AS w"
        " WHERE token = ?1 AND" IS_IDLE " AND NOT w.streak AND" FITS
        " AND NOT (w.local AND h.local) AND w.speed * ?2 > min(h.speed, 1)"
        " ORDER BY w.speed * ?2 < 1, w.job = l.job DESC, w.speed DESC LIMIT 1",
        TEXT(token), REAL(MUCH_FASTER));
}
