#include "server/store/snapshot.h"

#include "common/memory.h"

#include <sqlite3.h>

#define BUSY_MS 10000

struct snapshot {
    sqlite3 *connection;
    sqlite3_stmt *blobs;
};

static bool fail(sqlite3 *connection, struct error *error)
{
    return error_set(error, sqlite3_errcode(connection) == SQLITE_FULL ? ERROR_NO_SPACE : ERROR_IO,
                     "cannot copy the database: %s", sqlite3_errmsg(connection));
}

/* The connection is read-only, so that only the server's ever writes or checkpoints. */
static bool copy(const char *from, const char *to, struct error *error)
{
    sqlite3 *connection;
    char *sql = sqlite3_mprintf("VACUUM INTO %Q", to);
    bool copied = (sqlite3_open_v2(from, &connection, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
                   sqlite3_busy_timeout(connection, BUSY_MS) == SQLITE_OK &&
                   sqlite3_exec(connection, sql, NULL, NULL, NULL) == SQLITE_OK) ||
                  fail(connection, error);
    sqlite3_free(sql);
    sqlite3_close(connection);
    return copied;
}

struct snapshot *snapshot_new(const char *from, const char *to, struct error *error)
{
    if (!copy(from, to, error))
        return NULL;
    struct snapshot *snapshot = mem_alloc(1, sizeof *snapshot);
    /* A backup holds no intermediates, so the cache and the running jobs must not count on them. */
    if (sqlite3_open_v2(to, &snapshot->connection, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
        sqlite3_exec(snapshot->connection, "PRAGMA synchronous = OFF; UPDATE cache SET baker = ''",
                     NULL, NULL, NULL) == SQLITE_OK &&
        sqlite3_prepare_v2(snapshot->connection,
                           "SELECT sha256 FROM outputs WHERE role != 'intermediate'"
                           " UNION SELECT sha256 FROM uploads WHERE state IS NULL ORDER BY 1",
                           -1, &snapshot->blobs, NULL) == SQLITE_OK)
        return snapshot;
    fail(snapshot->connection, error);
    snapshot_free(snapshot);
    return NULL;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    sqlite3_finalize(snapshot->blobs);
    sqlite3_close(snapshot->connection);
    free(snapshot);
}

bool snapshot_next_blob(struct snapshot *snapshot, const char **sha256, struct error *error)
{
    int status = sqlite3_step(snapshot->blobs);
    *sha256 = status == SQLITE_ROW ? (const char *)sqlite3_column_text(snapshot->blobs, 0) : NULL;
    return status == SQLITE_ROW || status == SQLITE_DONE || fail(snapshot->connection, error);
}
