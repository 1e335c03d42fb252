#include "server/store/reuse.h"

#include "common/digest.h"
#include "common/field.h"
#include "common/stage_settings.h"
#include "common/version.h"
#include "server/plan.h"
#include "server/store/results.h"

/* What a file costs besides its bytes. It bounds the number of rows too. */
#define OVERHEAD_BYTES 4096

static void evict(struct db *db)
{
    while (db_run(db, "DELETE FROM cached WHERE used = (SELECT min(used) FROM cached)"
                      " AND (SELECT bytes > max_bytes FROM cache)"))
        continue;
}

bool reuse_has_other_baker(struct db *db)
{
    return db_integer(db, "SELECT baker != ? FROM cache", TEXT(baker_version));
}

void reuse_start(struct db *db, int64_t max_bytes, const char *boot)
{
    db_run(db, "DELETE FROM cached WHERE (SELECT baker != ? OR boot != ? FROM cache)",
           TEXT(baker_version), TEXT(boot));
    db_run(db, "UPDATE cache SET max_bytes = ?, baker = ?, boot = ?", INT(max_bytes),
           TEXT(baker_version), TEXT(boot));
    evict(db);
}

/* Takes `parts`. */
static struct digest set_key(struct db *db, int64_t stage, json_t *parts)
{
    char *text = json_dumps(parts, JSON_COMPACT);
    struct digest key = text ? digest_of_text(text) : digest_random(DIGEST_LENGTH);
    db_run(db, "UPDATE stages SET key = ? WHERE id = ?", TEXT(key.hex), INT(stage));
    free(text);
    json_decref(parts);
    return key;
}

void reuse_describe(struct db *db, int64_t stage, const json_t *entry)
{
    /* These steer the schedule, and change with the job's other stages. */
    json_t *recipe = json_copy((json_t *)entry);
    json_object_del(recipe, "share");
    json_object_del(recipe, "memory");
    set_key(db, stage, recipe);
}

/* Every blob that any of the stage's chunks would get. */
static json_t *list_inputs(struct db *db, int64_t stage)
{
    return db_column(
        db,
        "SELECT n.position || ' ' || o.chunk || ' ' || o.sha256 || ' ' || o.name FROM needs AS n"
        " LEFT JOIN (SELECT position, min(first) AS first, max(past) AS past FROM need_ranges"
        "  WHERE stage = ?1 GROUP BY position) AS r USING (position)"
        " CROSS JOIN outputs AS o ON o.stage = n.needed"
        " WHERE n.stage = ?1 AND (r.first IS NULL OR o.chunk >= r.first AND o.chunk < r.past)"
        "  AND (n.outputs IS NULL"
        "  OR EXISTS (SELECT 1 FROM json_each(n.outputs) WHERE value = o.name))"
        " ORDER BY n.position, o.chunk, o.position",
        INT(stage));
}

/* Completes the stage's key. Returns the entry that the job may take, or 0. */
static int64_t look_up(struct db *db, int64_t stage)
{
    json_t *row = db_row(db,
                         "SELECT key, kind, project, settings FROM stages"
                         " JOIN jobs ON number = job WHERE stages.id = ?",
                         INT(stage));
    json_t *settings = json_loads(field_text(row, "settings"), 0, NULL);
    struct digest key =
        set_key(db, stage,
                json_pack("[sIsoo]", baker_version, (json_int_t)field_integer(row, "project"),
                          field_text(row, "key"), stage_settings(field_text(row, "kind"), settings),
                          list_inputs(db, stage)));
    bool wanted = field_is_true(settings, "reuse");
    json_decref(settings);
    json_decref(row);
    return wanted ? db_integer(db, "SELECT id FROM cached WHERE key = ?", TEXT(key.hex)) : 0;
}

/* What a worker's result would be checked for. Running the stage then reports the fault. */
static bool suits_job(struct db *db, int64_t job, int64_t entry, const json_t *plan)
{
    struct error ignored;
    json_t *stages = json_array_size(plan) ? store_list_stages(db, job) : NULL;
    bool fits = plan_check(plan, stages, &ignored);
    json_decref(stages);
    return fits && !db_integer(db,
                               "SELECT 1 FROM cached_outputs AS c CROSS JOIN outputs AS o"
                               " ON o.job = ? AND o.role = c.role AND o.name = c.name"
                               " WHERE entry = ? AND c.role = 'artifact'",
                               INT(job), INT(entry));
}

static void use(struct db *db, int64_t entry, int64_t job)
{
    db_run(db, "INSERT OR IGNORE INTO cached_uses (entry, job) VALUES (?, ?)", INT(entry),
           INT(job));
    db_run(db, "UPDATE cached SET used = (SELECT max(used) + 1 FROM cached) WHERE id = ?",
           INT(entry));
}

static void replay(struct db *db, int64_t job, int64_t stage, int64_t entry, json_t *reports)
{
    db_run(db,
           "INSERT INTO outputs (stage, chunk, position, job, name, sha256, size, role)"
           " SELECT ?, chunk, position, ?, name, sha256, size, role FROM cached_outputs"
           " WHERE entry = ?",
           INT(stage), INT(job), INT(entry));
    size_t i;
    json_t *report;
    json_array_foreach (reports, i, report)
        store_add_report(db, &(struct chunk){job, stage, field_integer(report, "chunk")}, report);
    db_run(db, "UPDATE stages SET reused = 1, chunks_done = chunks WHERE id = ?", INT(stage));
    use(db, entry, job);
}

json_t *reuse_take(struct db *db, int64_t job, int64_t stage)
{
    int64_t entry = look_up(db, stage);
    if (!entry)
        return NULL;
    json_t *row = db_row(db, "SELECT plan, reports FROM cached WHERE id = ?", INT(entry));
    json_t *plan = json_loads(field_text(row, "plan"), 0, NULL);
    json_t *reports = json_loads(field_text(row, "reports"), 0, NULL);
    json_decref(row);
    if (suits_job(db, job, entry, plan)) {
        replay(db, job, stage, entry, reports);
    } else {
        json_decref(plan);
        plan = NULL;
    }
    json_decref(reports);
    return plan;
}

void reuse_note_chunk(struct db *db, const struct chunk *chunk, const json_t *result)
{
    json_t *warnings = json_object_get(result, "warnings");
    json_t *missing = json_object_get(result, "missing_files");
    if (!json_array_size(warnings) && !json_array_size(missing))
        return;
    json_t *report = json_pack("{sI sO* sO*}", "chunk", (json_int_t)chunk->index, "warnings",
                               warnings, "missing_files", missing);
    db_run(db, "INSERT INTO reports (stage, report) VALUES (?, ?)", INT(chunk->stage),
           JSON(report));
    json_decref(report);
}

static void add_entry(struct db *db, const struct chunk *last, const json_t *plan)
{
    /* One that is larger than the whole cache would only empty it. */
    int64_t entry = db_integer(
        db,
        "INSERT INTO cached (key, plan, reports, bytes) SELECT key, plan, reports,"
        "  length(plan) + length(reports) + files + ?3 AS bytes"
        " FROM (SELECT key, coalesce(?2, '[]') AS plan,"
        "  (SELECT json_group_array(json(report)) FROM reports WHERE stage = ?1) AS reports,"
        "  (SELECT coalesce(sum(size + ?3), 0) FROM outputs WHERE stage = ?1) AS files"
        "  FROM stages WHERE id = ?1)"
        " WHERE bytes <= (SELECT max_bytes FROM cache) RETURNING id",
        INT(last->stage), JSON(plan), INT(OVERHEAD_BYTES));
    if (!entry)
        return;
    db_run(db,
           "INSERT INTO cached_outputs (entry, chunk, position, name, sha256, size, role)"
           " SELECT ?, chunk, position, name, sha256, size, role FROM outputs WHERE stage = ?",
           INT(entry), INT(last->stage));
    use(db, entry, last->job);
    evict(db);
}

void reuse_keep(struct db *db, const struct chunk *last, const json_t *plan)
{
    /* A job that asked for no reuse, or ran beside an equal one, replaces what is there. */
    db_run(db, "DELETE FROM cached WHERE key = (SELECT key FROM stages WHERE id = ?)",
           INT(last->stage));
    add_entry(db, last, plan);
    db_run(db, "DELETE FROM reports WHERE stage = ?", INT(last->stage));
}

void store_forget_blob(struct db *db, const char *sha256)
{
    db_run(db, "DELETE FROM cached WHERE id IN (SELECT entry FROM cached_outputs WHERE sha256 = ?)",
           TEXT(sha256));
}

void reuse_forget_job(struct db *db, int64_t job)
{
    db_run(db, "DELETE FROM cached WHERE id IN (SELECT entry FROM cached_uses WHERE job = ?)",
           INT(job));
}
