#include "server/store/views.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/limits.h"
#include "server/store/steering.h"

#include <math.h>

/* Less progress than this says nothing about the time left. */
#define ETA_MIN_PROGRESS 0.01

static json_t *view_eta(const json_t *row)
{
    if (field_is(row, "state", "succeeded"))
        return json_real(0);
    double fraction = field_number(row, "fraction");
    double progress = fraction - field_number(row, "planned_fraction");
    if (!field_is(row, "state", "running") || progress < ETA_MIN_PROGRESS)
        return json_null();
    double elapsed = fmax(clock_wall() - field_number(row, "planned_at"), 0);
    return json_real(round(10 * elapsed * (1 - fraction) / progress) / 10);
}

static json_t *view_error(const json_t *row)
{
    if (!field_is(row, "state", "failed"))
        return json_null();
    return json_pack("{ss ss}", "code", field_text(row, "error_code"), "message",
                     field_text(row, "error_message"));
}

static json_t *view_timings(struct db *db, int64_t job)
{
    double now = clock_wall();
    json_t *timings =
        db_row(db,
               "SELECT round(coalesce(started_at, ended_at, ?2) - created_at, 4) AS queued_seconds,"
               " round(coalesce(ended_at, ?2) - created_at, 4) AS total_seconds"
               " FROM jobs WHERE number = ?1",
               INT(job), REAL(now));
    json_t *stages =
        db_rows(db,
                "SELECT s.name, chunks, round(s.started_at - created_at, 4) AS start_seconds,"
                " round(coalesce(s.ended_at, j.ended_at, ?2) - s.started_at, 4) AS seconds,"
                " round(baker_seconds, 4) AS baker_seconds, reused"
                " FROM stages AS s JOIN jobs AS j ON number = job"
                " WHERE job = ?1 AND s.started_at IS NOT NULL ORDER BY rank",
                INT(job), REAL(now));
    for (size_t i = 0; i < json_array_size(stages); i++) {
        json_t *stage = json_array_get(stages, i);
        json_object_set_new(stage, "reused", json_boolean(field_integer(stage, "reused")));
    }
    json_object_set_new(timings, "stages", stages);
    return timings;
}

static json_t *view_notes(struct db *db, int64_t job, const char *kind, int limit)
{
    return db_column(db, "SELECT text FROM notes WHERE job = ? AND kind = ? ORDER BY rank LIMIT ?",
                     INT(job), TEXT(kind), INT(limit));
}

static json_t *view_artifacts(struct db *db, int64_t job)
{
    return db_rows(db,
                   "SELECT name, size, sha256 FROM outputs WHERE job = ? AND role = 'artifact'"
                   " ORDER BY name",
                   INT(job));
}

static json_t *view_previews(struct db *db, int64_t job)
{
    return db_rows(db,
                   "SELECT substr(name, instr(name, '/') + 1) AS name, size, sha256 FROM outputs"
                   " WHERE job = ? AND role = 'preview' ORDER BY outputs.name",
                   INT(job));
}

json_t *store_view_job(struct db *db, int64_t job)
{
    json_t *row = db_row(db,
                         "SELECT id, name, state, fraction, message, error_code, error_message,"
                         " submitter, labels, " SQL_CREATED_AT ","
                         " planned_at, planned_fraction FROM jobs WHERE number = ?",
                         INT(job));
    if (!row)
        return NULL;
    json_t *progress = json_pack("{sf ss so}", "fraction", field_number(row, "fraction"), "message",
                                 field_text(row, "message"), "eta_seconds", view_eta(row));
    json_t *view = json_pack("{ss ss ss ss so}", "id", field_text(row, "id"), "name",
                             field_text(row, "name"), "state", field_text(row, "state"),
                             "created_at", field_text(row, "created_at"), "progress", progress);
    json_object_set(view, "submitter", json_object_get(row, "submitter"));
    db_parse_member(row, "labels");
    json_object_set(view, "labels", json_object_get(row, "labels"));
    json_object_set_new(view, "previews", view_previews(db, job));
    json_object_set_new(view, "warnings", view_notes(db, job, "warning", MAX_JOB_WARNINGS));
    json_object_set_new(view, "missing_files",
                        view_notes(db, job, "missing", MAX_JOB_MISSING_FILES));
    json_object_set_new(view, "error", view_error(row));
    json_object_set_new(view, "timings", view_timings(db, job));
    json_object_set_new(view, "artifacts",
                        field_is(row, "state", "succeeded") ? view_artifacts(db, job)
                                                            : json_array());
    store_view_steering(db, job, view);
    json_decref(row);
    return view;
}

json_t *store_view_settings(struct db *db, int64_t job)
{
    json_t *row =
        db_row(db, "SELECT given, settings AS resolved FROM jobs WHERE number = ?", INT(job));
    db_parse_member(row, "given");
    db_parse_member(row, "resolved");
    return row;
}

json_t *store_view_files(struct db *db, int64_t job)
{
    return db_rows(db,
                   "SELECT substr(name, 1, instr(name, '/') - 1) AS role,"
                   " substr(name, instr(name, '/') + 1) AS name, size, sha256 FROM outputs"
                   " WHERE job = ? AND outputs.role = 'upload' ORDER BY position",
                   INT(job));
}

json_t *store_view_page(struct db *db, const struct job_filter *filter, int64_t before,
                        int64_t limit)
{
    json_t *numbers = store_search_jobs(db, filter, before, limit + 1);
    json_t *jobs = json_array();
    json_int_t last = 0;
    for (size_t i = 0; i < json_array_size(numbers) && i < (size_t)limit; i++) {
        last = json_integer_value(json_array_get(numbers, i));
        json_array_append_new(jobs, store_view_job(db, last));
    }
    bool more = json_array_size(numbers) > (size_t)limit;
    json_decref(numbers);
    return json_pack("{so so}", "jobs", jobs, "next",
                     more ? json_sprintf("%" JSON_INTEGER_FORMAT, last) : json_null());
}

int64_t store_job_revision(struct db *db, int64_t job)
{
    return db_integer(db, "SELECT revision FROM jobs WHERE number = ?", INT(job));
}

bool store_job_has_ended(struct db *db, int64_t job)
{
    return !db_integer(db, "SELECT 1 FROM jobs WHERE number = ? AND ended_at IS NULL", INT(job));
}

json_t *store_view_stage_ends(struct db *db, int64_t job, int64_t skip)
{
    return db_rows(db,
                   "SELECT ended_fraction AS fraction, message FROM stages"
                   " WHERE job = ? AND ended_order > ? ORDER BY ended_order",
                   INT(job), INT(skip));
}
