#include "server/store/uploads.h"

#include "common/clock.h"
#include "common/field.h"

bool store_project_holds(struct db *db, int64_t project, const char *sha256)
{
    return db_integer(db,
                      "SELECT 1 FROM holdings WHERE project = ?1 AND sha256 = ?2 UNION ALL"
                      " SELECT 1 FROM uploads WHERE project = ?1 AND sha256 = ?2 AND state IS NULL",
                      INT(project), TEXT(sha256));
}

json_t *store_find_upload(struct db *db, int64_t project, const char *sha256)
{
    json_t *row = db_row(db,
                         "SELECT size, received, state FROM uploads"
                         " WHERE project = ? AND sha256 = ? AND state IS NOT NULL",
                         INT(project), TEXT(sha256));
    db_parse_member(row, "state");
    return row;
}

void store_set_upload(struct db *db, int64_t project, const char *sha256, int64_t size,
                      int64_t received, const json_t *state)
{
    db_run(db, "DELETE FROM uploads WHERE project = ? AND sha256 = ? AND size != ?", INT(project),
           TEXT(sha256), INT(size));
    db_run(db,
           "INSERT INTO uploads (project, sha256, size, received, state, touched_at)"
           " VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
           " ON CONFLICT DO UPDATE SET received = ?4, state = ?5, touched_at = ?6",
           INT(project), TEXT(sha256), INT(size), INT(received), JSON(state), REAL(clock_wall()));
}

bool store_remove_upload(struct db *db, int64_t project, const char *sha256)
{
    return db_run(db, "DELETE FROM uploads WHERE project = ? AND sha256 = ?", INT(project),
                  TEXT(sha256));
}

void store_take_uploads(struct db *db, int64_t project, const json_t *files)
{
    size_t i;
    json_t *file;
    json_array_foreach (files, i, file)
        db_run(db, "DELETE FROM uploads WHERE project = ? AND sha256 = ? AND state IS NULL",
               INT(project), TEXT(field_text(file, "sha256")));
}

bool store_expire_uploads(struct db *db, double before)
{
    return db_run(db, "DELETE FROM uploads WHERE touched_at < ?", REAL(before));
}
