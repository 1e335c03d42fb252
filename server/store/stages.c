#include "server/store/stages.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/store/reuse.h"

/* A stage of more chunks than this shows its progress only after every few. */
#define PROGRESS_STEPS 500

json_t *store_list_stages(struct db *db, int64_t job)
{
    return db_rows(db, "SELECT name, chunks, share FROM stages WHERE job = ?", INT(job));
}

static void add_need(struct db *db, int64_t job, int64_t stage, size_t position, const json_t *need)
{
    db_run(db,
           "INSERT INTO needs (stage, position, needed, outputs)"
           " SELECT ?, ?, id, ? FROM stages WHERE job = ? AND name = ?",
           INT(stage), INT(position), JSON(json_object_get(need, "outputs")), INT(job),
           TEXT(field_text(need, "stage")));
    size_t chunk;
    json_t *range;
    json_array_foreach (json_object_get(need, "chunks"), chunk, range)
        db_run(db,
               "INSERT INTO need_ranges (stage, position, chunk, first, past)"
               " VALUES (?, ?, ?, ?, ?)",
               INT(stage), INT(position), INT(chunk),
               INT(json_integer_value(json_array_get(range, 0))),
               INT(json_integer_value(json_array_get(range, 1))));
}

void store_add_stages(struct db *db, int64_t job, int64_t parent, const json_t *plan)
{
    size_t i, position;
    json_t *entry, *need;
    json_array_foreach (plan, i, entry) {
        int64_t stage = db_integer(
            db,
            "INSERT INTO stages (job, name, rank, kind, params, chunks, share, activity, units,"
            " memory, features) SELECT job, ?, printf('%s%04d', rank, ?), ?, coalesce(?, '{}'),"
            " ?, ?, ?, ?, ?, coalesce(?, '[]') FROM stages WHERE id = ? RETURNING id",
            TEXT(field_text(entry, "name")), INT(i), TEXT(field_text(entry, "kind")),
            JSON(json_object_get(entry, "params")), INT(field_integer(entry, "chunks")),
            REAL(field_number(entry, "share")), TEXT(field_text(entry, "activity")),
            INT(field_integer(entry, "units")), INT(field_integer(entry, "memory")),
            JSON(json_object_get(entry, "features")), INT(parent));
        json_array_foreach (json_object_get(entry, "needs"), position, need)
            add_need(db, job, stage, position, need);
        reuse_describe(db, stage, entry);
    }
    if (json_array_size(plan))
        db_run(db, "UPDATE jobs SET planned_at = ?, planned_fraction = fraction WHERE number = ?",
               REAL(clock_wall()), INT(job));
}

static void finish_stage(struct db *db, int64_t job, int64_t stage)
{
    db_run(db,
           "UPDATE stages SET state = 'done', units_shown = units, ended_at = ?3,"
           " started_at = coalesce(started_at, ?3),"
           " ended_order = (SELECT count(*) FROM stages WHERE job = ?1 AND state = 'done')"
           " WHERE id = ?2",
           INT(job), INT(stage), REAL(clock_wall()));
    store_update_progress(db, job, stage);
    db_run(db,
           "UPDATE stages SET ended_fraction = (SELECT fraction FROM jobs WHERE number = job)"
           " WHERE id = ?",
           INT(stage));
}

void store_open_stages(struct db *db, int64_t job)
{
    for (;;) {
        int64_t stage =
            db_integer(db,
                       "SELECT id FROM stages AS s WHERE job = ? AND state = 'waiting'"
                       " AND NOT EXISTS (SELECT 1 FROM needs JOIN stages AS n ON n.id = needed"
                       "  WHERE stage = s.id AND n.state != 'done') LIMIT 1",
                       INT(job));
        if (!stage)
            return;
        int64_t count = db_integer(
            db, "UPDATE stages SET state = 'open' WHERE id = ? RETURNING chunks", INT(stage));
        json_t *plan = count ? reuse_take(db, job, stage) : json_array();
        if (!plan) {
            db_run(db,
                   "WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers"
                   " LIMIT ?) INSERT INTO chunks (stage, chunk, job) SELECT ?, n, ? FROM numbers",
                   INT(count), INT(stage), INT(job));
        } else {
            finish_stage(db, job, stage);
            store_add_stages(db, job, stage, plan);
        }
        json_decref(plan);
    }
}

static const char *role_of(const json_t *output, const char *otherwise)
{
    static const char preview[] = "preview/";
    if (field_is_true(output, "artifact"))
        return "artifact";
    return strncmp(field_text(output, "name"), preview, strlen(preview)) == 0 ? "preview"
                                                                              : otherwise;
}

void store_add_outputs(struct db *db, const struct chunk *chunk, const json_t *outputs,
                       const char *role)
{
    size_t i;
    json_t *output;
    json_array_foreach (outputs, i, output)
        db_run(db,
               "INSERT INTO outputs (stage, chunk, position, job, name, sha256, size, role)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
               INT(chunk->stage), INT(chunk->index), INT(i), INT(chunk->job),
               TEXT(field_text(output, "name")), TEXT(field_text(output, "sha256")),
               INT(field_integer(output, "size")), TEXT(role_of(output, role)));
}

bool store_count_chunk(struct db *db, const struct chunk *chunk, int64_t units, double seconds)
{
    db_run(db, "DELETE FROM chunks WHERE stage = ? AND chunk = ?", INT(chunk->stage),
           INT(chunk->index));
    /* A chunk that was fetched ahead waited behind another, which is not this stage's time. */
    db_run(db,
           "UPDATE stages SET chunks_done = chunks_done + 1,"
           " units_done = units_done + ?1, baker_seconds = baker_seconds + ?2,"
           " started_at = iif(chunks_done, min(started_at, ?3), max(started_at, ?3)) WHERE id = ?4",
           INT(units), REAL(seconds), REAL(clock_wall() - seconds), INT(chunk->stage));
    bool last = !db_integer(db, "SELECT 1 FROM queue WHERE stage = ?", INT(chunk->stage));
    if (last)
        finish_stage(db, chunk->job, chunk->stage);
    else if (db_integer(db, "SELECT chunks_done % (1 + chunks / ?) = 0 FROM stages WHERE id = ?",
                        INT(PROGRESS_STEPS), INT(chunk->stage)))
        store_update_progress(db, chunk->job, chunk->stage);
    return last;
}

void store_update_progress(struct db *db, int64_t job, int64_t stage)
{
    /* Neither count falls when a lease is lost. */
    db_run(db,
           "UPDATE stages SET started_at = coalesce(started_at, ?2),"
           " units_shown = max(units_shown, min(units, units_done +"
           "  coalesce((SELECT units FROM queue WHERE stage = ?1), 0))) WHERE id = ?1",
           INT(stage), REAL(clock_wall()));
    /* The message follows the first stage under way, so that it does not flicker between two. */
    db_run(db,
           "UPDATE jobs SET state = 'running', started_at = coalesce(started_at, ?3),"
           " revision = revision + 1,"
           " fraction = max(fraction, min(1, (SELECT round(total(share * CASE"
           "  WHEN state = 'done' THEN 1 WHEN units THEN 1.0 * units_shown / units"
           "  ELSE 1.0 * chunks_done / chunks END), 6) FROM stages WHERE job = ?1))),"
           " message = (SELECT message FROM stages WHERE id = coalesce((SELECT id FROM stages"
           "  WHERE job = ?1 AND state = 'open' AND started_at IS NOT NULL"
           "  ORDER BY units_shown = 0, started_at LIMIT 1), ?2))"
           " WHERE number = ?1",
           INT(job), INT(stage), REAL(clock_wall()));
}
