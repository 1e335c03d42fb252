#include "server/store/damage.h"

#include "common/field.h"
#include "server/limits.h"
#include "server/store/jobs.h"
#include "server/store/log.h"
#include "server/store/reuse.h"
#include "server/store/steering.h"

/* Enough to find what the same fault did nearby. A blob may belong to any number of jobs. */
#define COMPANION_JOBS 4

json_t *store_list_companions(struct db *db, const char *sha256)
{
    return db_column(db,
                     "SELECT DISTINCT sha256 FROM outputs WHERE sha256 != ?1 AND job IN"
                     " (SELECT job FROM outputs WHERE sha256 = ?1 ORDER BY job DESC LIMIT ?2)",
                     TEXT(sha256), INT(COMPANION_JOBS));
}

static void remake(struct db *db, int64_t job, const char *name)
{
    store_log(db, job, "%s is damaged on the server's disk, and is made again", name);
    int64_t remakes = db_integer(
        db, "UPDATE jobs SET remakes = remakes + 1 WHERE number = ? RETURNING remakes", INT(job));
    store_requeue_job(db, job);
    if (remakes <= MAX_JOB_REMAKES)
        return;
    struct error reason;
    error_format(&reason, ERROR_IO, "the server's disk damaged this job's files %d times",
                 MAX_JOB_REMAKES);
    store_fail_job(db, job, &reason);
}

static void lose_upload(struct db *db, int64_t job, const char *name)
{
    struct error reason;
    error_format(&reason, ERROR_IO,
                 "the upload %s is damaged on the server's disk: submit it again", name);
    store_log(db, job, "%s", reason.message);
    store_fail_job(db, job, &reason);
}

json_t *store_lose_blobs(struct db *db, const json_t *hashes)
{
    size_t i;
    json_t *hash, *owner, *jobs = json_array();
    json_array_foreach (hashes, i, hash) {
        store_forget_blob(db, json_string_value(hash));
        db_run(db, "DELETE FROM uploads WHERE sha256 = ? AND state IS NULL",
               TEXT(json_string_value(hash)));
        db_run(db,
               "DELETE FROM outputs WHERE sha256 = ? AND role = 'preview'"
               " AND (SELECT ended_at IS NOT NULL FROM jobs WHERE number = job)",
               TEXT(json_string_value(hash)));
    }
    json_t *owners = db_rows(db,
                             "SELECT job, name, max(role = 'upload') AS upload FROM outputs"
                             " JOIN (SELECT number, ended_at FROM jobs) ON number = job"
                             " WHERE sha256 IN (SELECT value FROM json_each(?))"
                             " AND ended_at IS NULL GROUP BY job",
                             JSON(hashes));
    json_array_foreach (owners, i, owner) {
        if (field_integer(owner, "upload"))
            lose_upload(db, field_integer(owner, "job"), field_text(owner, "name"));
        else
            remake(db, field_integer(owner, "job"), field_text(owner, "name"));
        json_array_append(jobs, json_object_get(owner, "job"));
    }
    json_decref(owners);
    return jobs;
}

json_t *store_find_mender(struct db *db, int64_t job)
{
    return db_row(db, "SELECT id, state, message, error_message FROM jobs WHERE mends = ?",
                  INT(job));
}

void store_mend_job(struct db *db, int64_t job)
{
    json_t *row = db_row(db,
                         "SELECT project, 'Mending ' || name AS name, given, settings FROM jobs"
                         " WHERE number = ?1 AND state = 'succeeded'"
                         " AND NOT EXISTS (SELECT 1 FROM jobs WHERE mends = ?1)",
                         INT(job));
    if (!row)
        return;
    db_parse_member(row, "given");
    db_parse_member(row, "settings");
    struct new_job mender = {.project = field_integer(row, "project"),
                             .name = field_text(row, "name"),
                             .submitter = "the server",
                             .mends = job,
                             .given = json_object_get(row, "given"),
                             .settings = json_object_get(row, "settings"),
                             .labels = json_object(),
                             .uploads =
                                 db_rows(db,
                                         "SELECT name, sha256, size FROM outputs"
                                         " WHERE job = ? AND role = 'upload' ORDER BY position",
                                         INT(job))};
    store_log(db, job, "a result is damaged on the server's disk, and is made again");
    store_add_job(db, &mender);
    json_decref(mender.uploads);
    json_decref(mender.labels);
    json_decref(row);
}
