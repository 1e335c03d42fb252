#include "server/store/changes.h"

#define NOTE_OLD " BEGIN INSERT INTO changes VALUES (old.number, old.project, old.id)"
#define NOTE_NEW " BEGIN INSERT INTO changes VALUES (new.number, new.project, new.id)"
#define ONCE " ON CONFLICT DO NOTHING; END"

void store_track_changes(struct db *db)
{
    db_run(db, "CREATE TEMP TABLE IF NOT EXISTS changes (job INTEGER PRIMARY KEY, project, id)");
    db_run(db, "CREATE TEMP TRIGGER IF NOT EXISTS note_added AFTER INSERT ON jobs" NOTE_NEW ONCE);
    db_run(
        db,
        "CREATE TEMP TRIGGER IF NOT EXISTS note_changed AFTER UPDATE OF revision ON jobs" NOTE_NEW
            ONCE);
    db_run(db, "CREATE TEMP TRIGGER IF NOT EXISTS note_deleted AFTER DELETE ON jobs" NOTE_OLD ONCE);
    db_run(db, "DELETE FROM changes WHERE true");
}

json_t *store_take_changes(struct db *db)
{
    return db_rows(db, "DELETE FROM changes WHERE true RETURNING job, project, id");
}
