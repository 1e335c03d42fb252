#include "server/store/owners.h"

#define TIDY_BATCHES 16
#define TIDY_ROWS 32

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

static bool tidy_job(struct db *db)
{
    int64_t job = db_integer(db, "SELECT job FROM untidy LIMIT 1");
    if (job && db_run(db,
                      "DELETE FROM outputs WHERE (stage, chunk, position) IN"
                      " (SELECT stage, chunk, position FROM outputs"
                      "  WHERE job = ? AND role = 'intermediate' LIMIT ?)",
                      INT(job), INT(TIDY_ROWS)) < TIDY_ROWS)
        db_run(db, "DELETE FROM untidy WHERE job = ?", INT(job));
    return job;
}

static bool tidy_cache(struct db *db)
{
    int64_t entry = db_integer(db, "SELECT entry FROM uncached LIMIT 1");
    if (entry && db_run(db,
                        "DELETE FROM cached_outputs WHERE entry = ?1 AND (chunk, position) IN"
                        " (SELECT chunk, position FROM cached_outputs WHERE entry = ?1 LIMIT ?2)",
                        INT(entry), INT(TIDY_ROWS)) < TIDY_ROWS)
        db_run(db, "DELETE FROM uncached WHERE entry = ?", INT(entry));
    return entry;
}

bool store_drop_spent_owners(struct db *db)
{
    for (int i = 0; i < TIDY_BATCHES; i++)
        if (!tidy_job(db) && !tidy_cache(db))
            return false;
    return true;
}

int64_t store_pause_collection(struct db *db)
{
    return db_integer(db, "INSERT INTO collection_pauses DEFAULT VALUES RETURNING id");
}

void store_resume_collection(struct db *db, int64_t pause)
{
    db_run(db, "DELETE FROM collection_pauses WHERE ? IN (0, id)", INT(pause));
}

json_t *store_take_released_blobs(struct db *db, int limit)
{
    if (db_integer(db, "SELECT count(*) FROM collection_pauses"))
        return json_array();
    return db_column(db,
                     "DELETE FROM released_blobs WHERE sha256 IN"
                     " (SELECT sha256 FROM released_blobs LIMIT ?) RETURNING sha256",
                     INT(limit));
}

bool store_blob_may_go(struct db *db, const char *sha256)
{
    return db_integer(db,
                      "SELECT NOT EXISTS (SELECT 1 FROM blob_owners WHERE sha256 = ?1)"
                      " AND NOT EXISTS (SELECT 1 FROM released_blobs WHERE sha256 = ?1)",
                      TEXT(sha256));
}
