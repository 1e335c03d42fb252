#include "server/store/jobs.h"

#include "common/clock.h"
#include "common/digest.h"
#include "common/field.h"
#include "server/store/log.h"
#include "server/store/reuse.h"
#include "server/store/search.h"
#include "server/store/stages.h"
#include "server/store/steering.h"

#define JOB_ID_DIGITS 16
#define IMPORT_SHARE 0.01

/* Moves the uploads that only shed light to a second chunk, which the import does not get, so that
 * it is reused when they change. No texture is read from an HDR or EXR file. */
static void set_light_apart(struct db *db, int64_t job, int64_t upload)
{
    db_run(db,
           "UPDATE outputs SET chunk = 1 FROM (SELECT '/' || (settings ->> '$.sky.image') AS sky"
           "  FROM jobs WHERE number = ?)"
           " WHERE stage = ? AND (name GLOB 'lights/*' OR name GLOB 'lightmap/*'"
           "  OR name GLOB 'sky/*'"
           "  OR name GLOB 'file/*' AND substr(name, -length(sky)) = sky"
           "  AND (sky LIKE '%.hdr' OR sky LIKE '%.exr'))",
           INT(job), INT(upload));
}

static void add_import(struct db *db, int64_t job, int64_t upload)
{
    json_t *plan = json_pack("[{ss ss si sf ss s[{ss s[[ii]]}]}]", "name", "import", "kind",
                             "import", "chunks", 1, "share", IMPORT_SHARE, "activity",
                             "Importing scene", "needs", "stage", "upload", "chunks", 0, 1);
    store_add_stages(db, job, upload, plan);
    json_decref(plan);
    store_advance_job(db, job);
}

int64_t store_add_job(struct db *db, const struct new_job *wanted)
{
    struct digest id = digest_random(JOB_ID_DIGITS);
    int64_t job = db_integer(
        db,
        "INSERT INTO jobs (id, project, name, submitter, idempotency_key, form_sha256, priority,"
        " given, settings, message, created_at, mends)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 'Waiting for a worker', ?, nullif(?, 0))"
        " RETURNING number",
        TEXT(id.hex), INT(wanted->project), TEXT(wanted->name), TEXT(wanted->submitter),
        TEXT(wanted->idempotency_key), TEXT(wanted->form_sha256), INT(wanted->priority),
        JSON(wanted->given), JSON(wanted->settings), REAL(clock_wall()), INT(wanted->mends));
    store_index_job(db, job, wanted->name, wanted->labels);
    store_log(db, job, "submitted by %s as \"%s\"", wanted->submitter, wanted->name);
    int64_t upload = db_integer(
        db,
        "INSERT INTO stages (job, name, rank, kind, params, chunks, share, activity, units, state)"
        " VALUES (?, 'upload', '', 'upload', '{}', 2, 0, '', 0, 'done') RETURNING id",
        INT(job));
    store_add_outputs(db, &(struct chunk){.job = job, .stage = upload}, wanted->uploads, "upload");
    set_light_apart(db, job, upload);
    add_import(db, job, upload);
    return job;
}

int64_t store_find_job_by_key(struct db *db, int64_t project, const char *key)
{
    return key ? db_integer(db, "SELECT number FROM jobs WHERE project = ? AND idempotency_key = ?",
                            INT(project), TEXT(key))
               : 0;
}

bool store_job_has_form(struct db *db, int64_t job, const char *form_sha256)
{
    return db_integer(db, "SELECT form_sha256 = ? FROM jobs WHERE number = ?", TEXT(form_sha256),
                      INT(job));
}

int64_t store_find_job(struct db *db, int64_t project, const char *id, struct error *error)
{
    int64_t job = db_integer(db, "SELECT number FROM jobs WHERE id = ? AND project = ?", TEXT(id),
                             INT(project));
    if (!job)
        error_format(error, ERROR_NOT_FOUND, "there is no job %s", id);
    return job;
}

/* Does nothing to a job that has ended. Leases go with their chunks. */
static void end_job(struct db *db, int64_t job, const char *state, const char *message,
                    const struct error *reason)
{
    if (!db_run(db,
                "UPDATE jobs SET state = ?2, message = ?3, error_code = ?4, error_message = ?5,"
                " ended_at = ?6, fraction = iif(?2 = 'succeeded', 1, fraction),"
                " revision = revision + 1 WHERE number = ?1 AND ended_at IS NULL",
                INT(job), TEXT(state), TEXT(message),
                TEXT(reason ? error_name(reason->code) : NULL),
                TEXT(reason ? reason->message : NULL), REAL(clock_wall())))
        return;
    store_log(db, job, "%s%s%s", state, reason ? ": " : "", reason ? reason->message : "");
    db_run(db, "DELETE FROM chunks WHERE stage IN (SELECT id FROM stages WHERE job = ?)", INT(job));
    db_run(db, "DELETE FROM need_ranges WHERE stage IN (SELECT id FROM stages WHERE job = ?)",
           INT(job));
    db_run(db, "DELETE FROM outputs WHERE job = ? AND role = 'artifact' AND ? != 'succeeded'",
           INT(job), TEXT(state));
    db_run(db, "INSERT INTO untidy VALUES (?)", INT(job));
}

bool store_cancel_job(struct db *db, int64_t job, struct error *error)
{
    end_job(db, job, "cancelled", "Cancelled", NULL);
    json_t *row = db_row(db, "SELECT id, state FROM jobs WHERE number = ?", INT(job));
    bool cancelled = field_is(row, "state", "cancelled") ||
                     error_set(error, ERROR_CONFLICT, "job %s has already %s",
                               field_text(row, "id"), field_text(row, "state"));
    json_decref(row);
    return cancelled;
}

void store_fail_job(struct db *db, int64_t job, const struct error *reason)
{
    if (error_is_retryable(reason->code))
        reuse_forget_job(db, job);
    end_job(db, job, "failed", "Failed", reason);
}

void store_delete_job(struct db *db, int64_t job)
{
    db_run(db, "DELETE FROM jobs WHERE number = ?", INT(job));
}

/* A job that mends another is never listed as a success, or its old scene would be the latest. */
static void complete_job(struct db *db, int64_t job)
{
    int64_t mended = db_integer(db, "SELECT mends FROM jobs WHERE number = ?", INT(job));
    if (!mended) {
        end_job(db, job, "succeeded", "Done", NULL);
    } else if (db_integer(
                   db,
                   "SELECT 1 FROM outputs AS o WHERE job = ? AND role = 'artifact' AND NOT EXISTS"
                   " (SELECT 1 FROM outputs WHERE sha256 = o.sha256 AND job = ?)",
                   INT(mended), INT(job))) {
        struct error reason;
        error_format(&reason, ERROR_CONFLICT, "this version of the baker makes other results");
        store_fail_job(db, job, &reason);
    } else {
        store_log(db, mended, "its damaged results have been made again");
        store_delete_job(db, job);
    }
}

void store_advance_job(struct db *db, int64_t job)
{
    store_open_stages(db, job);
    if (!db_integer(db, "SELECT count(*) FROM stages WHERE job = ? AND state != 'done'", INT(job)))
        complete_job(db, job);
    else
        store_refuse_unfit_job(db, job);
}

void store_restart_job(struct db *db, int64_t job)
{
    db_run(db, "DELETE FROM untidy WHERE job = ?", INT(job));
    db_run(db, "DELETE FROM stages WHERE job = ? AND name != 'upload'", INT(job));
    add_import(db, job, db_integer(db, "SELECT id FROM stages WHERE job = ?", INT(job)));
}
