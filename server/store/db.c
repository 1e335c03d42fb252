#include "server/store/db.h"

#include "common/memory.h"
#include "server/store/schema.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where SQLite's file format keeps user_version. */
#define VERSION_OFFSET 60
/* So many commits between two calls of db_catch_up are each made at once. */
#define PROMPT_COMMITS 20
/* Held on the disk past the end of the database, and for its log. */
#define RESERVE_BYTES (8 << 20)
#define LOG_BYTES (16 << 20)

struct statement {
    const char *sql;
    sqlite3_stmt *prepared;
};

struct db {
    sqlite3 *connection;
    ARRAY(struct statement) statements; /* by the address of their SQL */
    int file, log; /* -1 in memory. Closing the first would drop SQLite's locks */
    bool durable, failed;
    bool nested; /* in a transaction of SQLite's that holds deferred changes */
    bool may_wait, must_commit;
    int64_t changes_before;
    int commits;
    struct error error;
};

static void note_failure(struct db *db)
{
    int status = sqlite3_errcode(db->connection);
    int cause = status == SQLITE_FULL    ? ENOSPC
                : status == SQLITE_IOERR ? sqlite3_system_errno(db->connection)
                                         : 0;
    if (!db->failed)
        error_format(&db->error, error_from_errno(cause), "the database failed: %s",
                     sqlite3_errmsg(db->connection));
    db->failed = true;
}

static void execute(struct db *db, const char *script)
{
    if (!db->failed && sqlite3_exec(db->connection, script, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(db);
}

static int compare_statements(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const struct statement *)a)->sql;
    uintptr_t second = (uintptr_t)((const struct statement *)b)->sql;
    return (first > second) - (first < second);
}

static sqlite3_stmt *prepare(struct db *db, const char *sql)
{
    struct statement wanted = {.sql = sql}, *found = NULL;
    if (db->statements.count)
        found = bsearch(&wanted, db->statements.items, db->statements.count, sizeof wanted,
                        compare_statements);
    if (found)
        return found->prepared;
    sqlite3_stmt *prepared;
    if (sqlite3_prepare_v3(db->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL)) {
        note_failure(db);
        return NULL;
    }
    ARRAY_PUSH(db->statements, (struct statement){sql, prepared});
    qsort(db->statements.items, db->statements.count, sizeof wanted, compare_statements);
    return prepared;
}

static int bind(sqlite3_stmt *statement, int index, const struct db_value *value)
{
    if (value->type == DB_INTEGER)
        return sqlite3_bind_int64(statement, index, value->integer);
    if (value->type == DB_REAL)
        return sqlite3_bind_double(statement, index, value->real);
    if (value->type == DB_TEXT)
        return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
    char *text = json_dumps(value->json, JSON_COMPACT | JSON_ENCODE_ANY);
    return sqlite3_bind_text(statement, index, text, -1, free);
}

static sqlite3_stmt *start(struct db *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *statement = db->failed ? NULL : prepare(db, sql);
    for (int i = 0; statement && values[i].type != DB_END; i++)
        if (bind(statement, i + 1, &values[i]) != SQLITE_OK)
            note_failure(db);
    return statement;
}

/* False after the last row, when the statement is ready for its next use. */
static bool step(struct db *db, sqlite3_stmt *statement)
{
    if (db->failed)
        return false;
    int status = sqlite3_step(statement);
    if (status == SQLITE_ROW)
        return true;
    if (status != SQLITE_DONE)
        note_failure(db);
    sqlite3_reset(statement);
    return false;
}

static json_t *read_value(sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(statement, column));
    case SQLITE_TEXT:
        return json_string((const char *)sqlite3_column_text(statement, column));
    default:
        return json_null();
    }
}

int64_t db_query_run(struct db *db, const char *sql, const struct db_value *values)
{
    db_query_integer(db, sql, values);
    return db->failed ? 0 : sqlite3_changes64(db->connection);
}

int64_t db_query_integer(struct db *db, const char *sql, const struct db_value *values)
{
    int64_t value = 0;
    for (sqlite3_stmt *statement = start(db, sql, values); step(db, statement);)
        value = sqlite3_column_int64(statement, 0);
    return value;
}

static json_t *read_row(sqlite3_stmt *statement)
{
    json_t *row = json_object();
    for (int i = 0, count = sqlite3_column_count(statement); i < count; i++)
        json_object_set_new_nocheck(row, sqlite3_column_name(statement, i),
                                    read_value(statement, i));
    return row;
}

json_t *db_query_rows(struct db *db, const char *sql, const struct db_value *values)
{
    json_t *rows = json_array();
    for (sqlite3_stmt *statement = start(db, sql, values); step(db, statement);)
        json_array_append_new(rows, read_row(statement));
    return rows;
}

json_t *db_query_row(struct db *db, const char *sql, const struct db_value *values)
{
    json_t *row = NULL;
    for (sqlite3_stmt *statement = start(db, sql, values); step(db, statement);)
        row = row ? row : read_row(statement);
    return row;
}

json_t *db_query_column(struct db *db, const char *sql, const struct db_value *values)
{
    json_t *column = json_array();
    for (sqlite3_stmt *statement = start(db, sql, values); step(db, statement);)
        json_array_append_new(column, read_value(statement, 0));
    return column;
}

void db_parse_member(json_t *row, const char *key)
{
    const char *text = json_string_value(json_object_get(row, key));
    if (text)
        json_object_set_new(row, key, json_loads(text, JSON_DECODE_ANY, NULL));
}

static bool is_in_transaction(const struct db *db)
{
    return !sqlite3_get_autocommit(db->connection);
}

void db_begin(struct db *db, bool durable)
{
    db->failed = db->may_wait = db->must_commit = false;
    if (durable && is_in_transaction(db))
        db_run(db, "COMMIT");
    db->nested = !durable && is_in_transaction(db);
    if (durable != db->durable)
        execute(db, durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    if (!db->failed)
        db->durable = durable;
    db->changes_before = sqlite3_total_changes64(db->connection);
    if (db->nested)
        db_run(db, "SAVEPOINT request");
    else
        db_run(db, "BEGIN");
}

void db_defer(struct db *db)
{
    db->may_wait = !db->durable && db->commits >= PROMPT_COMMITS;
}

void db_catch_up(struct db *db)
{
    db->must_commit = true;
    /* A farm that was busy most likely still is. */
    db->commits /= 2;
}

static void commit_or_defer(struct db *db)
{
    bool changed = sqlite3_total_changes64(db->connection) != db->changes_before;
    if (db->nested)
        db_run(db, "RELEASE request");
    if (db->must_commit || (changed ? !db->may_wait : !db->nested)) {
        db->nested = false;
        db_run(db, "COMMIT");
    }
    /* After a failure nothing waits, so that each request hears of the next. */
    db->commits = db->failed ? 0 : db->commits + changed;
}

bool db_end(struct db *db, bool commit, struct error *error)
{
    if (commit)
        commit_or_defer(db);
    if ((!commit || db->failed) && is_in_transaction(db))
        sqlite3_exec(db->connection,
                     db->nested ? "ROLLBACK TO request; RELEASE request" : "ROLLBACK", NULL, NULL,
                     NULL);
    if (db->failed)
        *error = db->error;
    return commit && !db->failed;
}

static bool check_version(int64_t version, const char *path, struct error *error)
{
    return (version >= 0 && version <= schema_version()) ||
           error_set(error, ERROR_CONFLICT,
                     "%s is from a newer bakefarm: its schema is version %lld, and this server "
                     "knows up to %d",
                     path, (long long)version, schema_version());
}

bool db_check_version(const char *path, struct error *error)
{
    /* Even a read-only connection would make files beside the database. */
    uint32_t version = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    bool has_header = pread(file, &version, sizeof version, VERSION_OFFSET) == sizeof version;
    close(file);
    return !has_header || check_version(be32toh(version), path, error);
}

static bool upgrade(struct db *db, const char *path, struct error *error)
{
    execute(db, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216;"
                "PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 2000;"
                "PRAGMA secure_delete = FAST;"
                "PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON; BEGIN");
    int64_t found = db_integer(db, "PRAGMA user_version");
    bool known = check_version(found, path, error);
    for (int64_t version = found; known && version < schema_version(); version++) {
        char *script = mem_format("%s; PRAGMA user_version = %d", schema_upgrade((int)version),
                                  (int)version + 1);
        execute(db, script);
        free(script);
    }
    if (!db_end(db, known, error))
        return false;
    /* Puts the new version where db_check_version looks. */
    if (found != schema_version())
        sqlite3_wal_checkpoint(db->connection, NULL);
    return true;
}

struct db *db_open(const char *path, struct error *error)
{
    /* Otherwise each allocation takes a lock, and each temporary table starts with twenty pages. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
    struct db *db = mem_alloc(1, sizeof *db);
    db->durable = true; /* SQLite's default */
    db->file = db->log = -1;
    if (!path)
        path = ":memory:";
    if (sqlite3_open_v2(path, &db->connection,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL))
        note_failure(db);
    if (!upgrade(db, path, error)) {
        db_close(db);
        return NULL;
    }
    const char *name = sqlite3_db_filename(db->connection, "main");
    if (*name) {
        db->file = open(name, O_WRONLY | O_CLOEXEC);
        db->log = open(sqlite3_filename_wal(name), O_WRONLY | O_CLOEXEC);
    }
    db_reserve_room(db);
    return db;
}

void db_reserve_room(struct db *db)
{
    struct stat status;
    if (db->file < 0 || fstat(db->file, &status) != 0)
        return;
    fallocate(db->log, FALLOC_FL_KEEP_SIZE, 0, LOG_BYTES);
    fallocate(db->file, FALLOC_FL_KEEP_SIZE, status.st_size, RESERVE_BYTES);
}

void db_close(struct db *db)
{
    if (!db)
        return;
    if (is_in_transaction(db))
        sqlite3_exec(db->connection, "COMMIT", NULL, NULL, NULL);
    for (size_t i = 0; i < db->statements.count; i++)
        sqlite3_finalize(db->statements.items[i].prepared);
    sqlite3_close(db->connection);
    if (db->file >= 0)
        close(db->file);
    if (db->log >= 0)
        close(db->log);
    free(db->statements.items);
    free(db);
}
