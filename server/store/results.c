#include "server/store/results.h"

#include "common/protocol.h"
#include "server/limits.h"
#include "server/plan.h"
#include "server/store/jobs.h"
#include "server/store/merit.h"
#include "server/store/queue.h"
#include "server/store/reuse.h"

static void add_notes(struct db *db, const struct chunk *chunk, const char *kind,
                      const json_t *texts)
{
    size_t i;
    json_t *text;
    json_array_foreach (texts, i, text)
        db_run(db,
               "INSERT INTO notes (job, kind, text, rank)"
               " SELECT job, ?, ?, printf('%s %08d %08d', rank, ?, ?) FROM stages WHERE id = ?"
               " ON CONFLICT DO UPDATE SET rank = min(rank, excluded.rank)",
               TEXT(kind), TEXT(json_string_value(text)), INT(chunk->index), INT(i),
               INT(chunk->stage));
}

void store_add_report(struct db *db, const struct chunk *chunk, const json_t *result)
{
    add_notes(db, chunk, "warning", json_object_get(result, "warnings"));
    add_notes(db, chunk, "missing", json_object_get(result, "missing_files"));
}

static void add_failure(struct db *db, const struct lease *lease, const json_t *stage,
                        const json_t *result)
{
    const struct chunk *chunk = &lease->chunk;
    const json_t *given = json_object_get(result, "error");
    struct error reason;
    error_format(&reason, error_from_name(field_text(given, "code")), "%s",
                 field_text(given, "message"));
    if (error_is_retryable(reason.code)) {
        store_blame_worker(db, lease, reason.message);
        db_run(db, "DELETE FROM leases WHERE token = ?", TEXT(lease->token));
        if (db_integer(db,
                       "UPDATE chunks SET failures = failures + 1 WHERE stage = ? AND chunk = ?"
                       " RETURNING failures",
                       INT(chunk->stage), INT(chunk->index)) < MAX_CHUNK_FAILURES)
            return;
        error_format_context(&reason, "chunk %lld of stage %s failed %d times",
                             (long long)chunk->index, field_text(stage, "name"),
                             MAX_CHUNK_FAILURES);
    }
    store_add_report(db, chunk, result);
    store_fail_job(db, chunk->job, &reason);
}

static bool check_plan(struct db *db, int64_t job, const json_t *stage, const json_t *plan,
                       struct error *error)
{
    if (!plan || (json_is_array(plan) && json_array_size(plan) == 0))
        return true;
    if (field_integer(stage, "chunks") != 1)
        return error_set(error, ERROR_INTERNAL, "only a stage with one chunk may return a plan");
    json_t *stages = store_list_stages(db, job);
    bool valid = plan_check(plan, stages, error);
    json_decref(stages);
    return valid;
}

/* For outputs that have just been added. */
static bool check_artifacts(struct db *db, int64_t job, const json_t *outputs, struct error *error)
{
    size_t i;
    json_t *output;
    json_array_foreach (outputs, i, output) {
        const char *name = field_text(output, "name");
        if (!field_is_true(output, "artifact"))
            continue;
        if (!artifact_name_is_valid(name))
            return error_set(error, ERROR_INTERNAL, "\"%s\" cannot name an artifact", name);
        if (db_integer(db,
                       "SELECT count(*) FROM outputs"
                       " WHERE job = ? AND role = 'artifact' AND name = ?",
                       INT(job), TEXT(name)) > 1)
            return error_set(error, ERROR_INTERNAL, "two artifacts are named %s", name);
    }
    return true;
}

static bool add_success(struct db *db, const struct lease *lease, const json_t *stage,
                        const json_t *result)
{
    const struct chunk *chunk = &lease->chunk;
    const json_t *outputs = json_object_get(result, "outputs");
    const json_t *plan = json_object_get(result, "plan");
    store_add_report(db, chunk, result);
    store_add_outputs(db, chunk, outputs, "intermediate");
    struct error reason;
    if (!check_artifacts(db, chunk->job, outputs, &reason) ||
        !check_plan(db, chunk->job, stage, plan, &reason)) {
        error_format_context(&reason, "the result of stage %s", field_text(stage, "name"));
        store_fail_job(db, chunk->job, &reason);
        return true;
    }
    store_credit_worker(db, lease, field_number(result, "seconds"));
    reuse_note_chunk(db, chunk, result);
    if (!store_count_chunk(db, chunk, field_integer(result, "units"),
                           field_number(result, "seconds")))
        return false;
    reuse_keep(db, chunk, plan);
    store_add_stages(db, chunk->job, chunk->stage, plan);
    store_advance_job(db, chunk->job);
    return true;
}

bool store_add_result(struct db *db, const struct lease *lease, const json_t *result)
{
    json_t *stage =
        db_row(db, "SELECT name, chunks FROM stages WHERE id = ?", INT(lease->chunk.stage));
    store_charge_project(db, lease->chunk.job, field_number(result, "seconds"));
    bool momentous = true;
    if (json_object_get(result, "error"))
        add_failure(db, lease, stage, result);
    else
        momentous = add_success(db, lease, stage, result);
    json_decref(stage);
    return momentous;
}
