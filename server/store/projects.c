#include "server/store/projects.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/limits.h"

int64_t store_find_project(struct db *db, const char *name)
{
    return db_integer(db, "SELECT id FROM projects WHERE name = ?", TEXT(name));
}

int64_t store_add_project(struct db *db, const char *name)
{
    return db_integer(db, "INSERT INTO projects (name) VALUES (?) RETURNING id", TEXT(name));
}

json_t *store_view_projects(struct db *db, int64_t project)
{
    return db_rows(db,
                   "SELECT name, bytes, max_bytes, max_queued, keep_days, keep_jobs, share"
                   " FROM projects WHERE ? IN (0, id) ORDER BY name",
                   INT(project));
}

void store_change_project(struct db *db, int64_t project, const json_t *changes)
{
    db_run(db,
           "UPDATE projects SET (max_bytes, max_queued, keep_days, keep_jobs, share) ="
           " (SELECT json_extract(p, '$.max_bytes'), json_extract(p, '$.max_queued'),"
           "  json_extract(p, '$.keep_days'), json_extract(p, '$.keep_jobs'),"
           "  json_extract(p, '$.share') FROM (SELECT json_patch(json_object("
           "   'max_bytes', max_bytes, 'max_queued', max_queued, 'keep_days', keep_days,"
           "   'keep_jobs', keep_jobs, 'share', share), ?2) AS p)) WHERE id = ?1",
           INT(project), JSON(changes));
}

bool store_check_queue(struct db *db, int64_t project, int64_t more_jobs, struct error *error)
{
    int64_t limit =
        db_integer(db,
                   "SELECT max_queued FROM projects WHERE id = ?1 AND max_queued < ?2 +"
                   " (SELECT count(*) FROM jobs WHERE project = ?1 AND ended_at IS NULL)",
                   INT(project), INT(more_jobs));
    return !limit || error_set(error, ERROR_TOO_MANY,
                               "the project is at its limit of %lld unfinished jobs (max_queued)",
                               (long long)limit);
}

bool store_check_storage(struct db *db, int64_t project, int64_t more_bytes, struct error *error)
{
    int64_t limit =
        db_integer(db, "SELECT max_bytes FROM projects WHERE id = ? AND max_bytes < bytes + ?",
                   INT(project), INT(more_bytes));
    return !limit || error_set(error, ERROR_OVER_QUOTA,
                               "the project would be past its limit of %lld bytes (max_bytes): "
                               "delete some of its jobs",
                               (long long)limit);
}

json_t *store_view_totals(struct db *db)
{
    return db_row(db, "SELECT (SELECT sum(bytes) FROM projects) AS stored_bytes,"
                      " total(state = 'succeeded') AS jobs_succeeded,"
                      " total(state = 'failed') AS jobs_failed,"
                      " total(state = 'cancelled') AS jobs_cancelled FROM jobs");
}

/* Jobs that ended before this time go. */
static double expiry_of(struct db *db, const json_t *project)
{
    double days = field_number(project, "keep_days");
    double by_age = days ? clock_wall() - days * DAY_SECONDS : 0;
    json_t *last_kept = NULL;
    if (field_integer(project, "keep_jobs"))
        last_kept =
            db_row(db,
                   "SELECT ended_at FROM jobs WHERE project = ? AND ended_at IS NOT NULL"
                   " ORDER BY ended_at DESC LIMIT 1 OFFSET ? - 1",
                   INT(field_integer(project, "id")), INT(field_integer(project, "keep_jobs")));
    double by_count = field_number(last_kept, "ended_at");
    json_decref(last_kept);
    return by_age > by_count ? by_age : by_count;
}

json_t *store_list_expired_jobs(struct db *db, int limit)
{
    json_t *projects =
        db_rows(db, "SELECT id, keep_days, keep_jobs FROM projects WHERE keep_days OR keep_jobs");
    json_t *expired = json_array(), *project;
    size_t i;
    json_array_foreach (projects, i, project) {
        json_t *jobs = db_rows(
            db,
            "SELECT number, id, (SELECT name FROM projects WHERE id = ?1) AS project FROM jobs"
            " WHERE jobs.project = ?1 AND ended_at < ?2 ORDER BY ended_at LIMIT ?3",
            INT(field_integer(project, "id")), REAL(expiry_of(db, project)),
            INT((size_t)limit - json_array_size(expired)));
        json_array_extend(expired, jobs);
        json_decref(jobs);
    }
    json_decref(projects);
    return expired;
}
