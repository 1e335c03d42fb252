#include "server/store/changes.h"

#define NOTE(row)                                                                      \
    " ON jobs BEGIN INSERT INTO changes VALUES (" row ".number, " row ".project, " row \
    ".id) ON CONFLICT DO NOTHING; END"

void store_track_changes(struct db *db)
{
    db_run(db, "CREATE TEMP TABLE IF NOT EXISTS changes (job INTEGER PRIMARY KEY, project, id)");
    db_run(db, "CREATE TEMP TRIGGER IF NOT EXISTS note_added AFTER INSERT" NOTE("new"));
    db_run(db,
           "CREATE TEMP TRIGGER IF NOT EXISTS note_changed AFTER UPDATE OF revision" NOTE("new"));
    db_run(db, "CREATE TEMP TRIGGER IF NOT EXISTS note_deleted AFTER DELETE" NOTE("old"));
    db_run(db, "DELETE FROM changes WHERE true");
}

json_t *store_take_changes(struct db *db)
{
    return db_rows(db, "DELETE FROM changes WHERE true RETURNING job, project, id");
}
