#include "server/store/access.h"

#include "common/digest.h"
#include "common/field.h"

#include <nettle/memops.h>

#define DEFAULT_PROJECT 1

static const char *const role_names[] = {[ROLE_ADMIN] = "admin", [ROLE_WORKER] = "worker"};

void store_set_token(struct db *db, const char *name, enum role role, const char *token)
{
    struct digest hash = digest_of_text(token);
    db_run(db, "REPLACE INTO tokens (name, project, role, sha256) VALUES (?, ?, ?, ?)", TEXT(name),
           INT(DEFAULT_PROJECT), TEXT(role_names[role]), TEXT(hash.hex));
}

bool store_find_token(struct db *db, const char *token, struct access *access)
{
    struct digest hash = digest_of_text(token);
    json_t *rows = db_rows(db, "SELECT project, role, sha256 FROM tokens"), *row;
    bool found = false;
    size_t i;
    json_array_foreach (rows, i, row) {
        const char *stored = field_text(row, "sha256");
        if (strlen(stored) != DIGEST_LENGTH || !memeql_sec(stored, hash.hex, DIGEST_LENGTH))
            continue;
        access->project = field_integer(row, "project");
        access->role = field_is(row, "role", role_names[ROLE_ADMIN]) ? ROLE_ADMIN : ROLE_WORKER;
        found = true;
    }
    json_decref(rows);
    return found;
}

bool store_job_owns_blob(struct db *db, int64_t job, const char *sha256)
{
    return db_integer(db, "SELECT 1 FROM outputs WHERE sha256 = ? AND job = ? LIMIT 1",
                      TEXT(sha256), INT(job));
}

void store_release_blob(struct db *db, const char *sha256)
{
    db_run(db,
           "INSERT OR IGNORE INTO released_blobs SELECT ?1"
           " WHERE NOT EXISTS (SELECT 1 FROM outputs WHERE sha256 = ?1)",
           TEXT(sha256));
}

json_t *store_take_unowned_blobs(struct db *db)
{
    json_t *unowned = db_column(db, "SELECT sha256 FROM released_blobs AS r WHERE NOT EXISTS"
                                    " (SELECT 1 FROM outputs WHERE sha256 = r.sha256)");
    db_run(db, "DELETE FROM released_blobs WHERE true");
    return unowned;
}
