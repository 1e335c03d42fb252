#include "server/store/access.h"

bool store_job_owns_blob(struct db *db, int64_t job, const char *sha256)
{
    return db_integer(db, "SELECT 1 FROM outputs WHERE sha256 = ? AND job = ? LIMIT 1",
                      TEXT(sha256), INT(job));
}

void store_release_blob(struct db *db, const char *sha256)
{
    db_run(db,
           "INSERT OR IGNORE INTO released_blobs SELECT ?1"
           " WHERE NOT EXISTS (SELECT 1 FROM blob_owners WHERE sha256 = ?1)",
           TEXT(sha256));
}

int64_t store_pause_collection(struct db *db)
{
    return db_integer(db, "INSERT INTO collection_pauses DEFAULT VALUES RETURNING id");
}

void store_resume_collection(struct db *db, int64_t pause)
{
    db_run(db, "DELETE FROM collection_pauses WHERE ? IN (0, id)", INT(pause));
}

json_t *store_take_released_blobs(struct db *db)
{
    if (db_integer(db, "SELECT count(*) FROM collection_pauses"))
        return json_array();
    json_t *released = db_column(db, "SELECT sha256 FROM released_blobs");
    db_run(db, "DELETE FROM released_blobs WHERE true");
    return released;
}

bool store_blob_may_go(struct db *db, const char *sha256)
{
    return db_integer(db,
                      "SELECT NOT EXISTS (SELECT 1 FROM blob_owners WHERE sha256 = ?1)"
                      " AND NOT EXISTS (SELECT 1 FROM released_blobs WHERE sha256 = ?1)",
                      TEXT(sha256));
}
