/* The SQLite connection, for one thread at a time. Only server/store/ runs statements.
 *
 * A failure is remembered: later statements of the transaction do nothing and find nothing, and
 * db_end reports it. So the code between db_begin and db_end checks no result. */
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <stdint.h>

struct db;

/* Fails, without touching the file, if a newer version wrote it. A missing file passes. */
bool db_check_version(const char *path, struct error *error);

/* Creates or upgrades the schema. With a NULL path the database is in memory. */
struct db *db_open(const char *path, struct error *error);
void db_close(struct db *db);

/* Holds some of the disk ahead of the database, so that it can still record deletions when
 * something else has filled the rest. Call it now and then. */
void db_reserve_room(struct db *db);

/* Every commit outlasts a crash of the server; a durable one, a loss of power too. */
void db_begin(struct db *db, bool durable);
/* Commits if `commit` is set and nothing has failed, and returns whether it did. */
bool db_end(struct db *db, bool commit, struct error *error);

/* Lets this transaction's commit wait for a later one, if many are being made. All later
 * transactions see its changes, but a crash loses them. */
void db_defer(struct db *db);
/* Makes this transaction commit all that has waited, even if it changes nothing itself. Call it
 * several times a second. */
void db_catch_up(struct db *db);

/* Replaces a row's text with the JSON that it holds. */
void db_parse_member(json_t *row, const char *key);

/* The value of a statement's next parameter. A NULL text or JSON is SQL's NULL. */
struct db_value {
    enum {
        DB_END,
        DB_INTEGER,
        DB_REAL,
        DB_TEXT,
        DB_JSON
    } type;
    int64_t integer;
    double real;
    const char *text;
    const json_t *json;
};
#define INT(value) ((struct db_value){.type = DB_INTEGER, .integer = (int64_t)(value)})
#define REAL(value) ((struct db_value){.type = DB_REAL, .real = (value)})
#define TEXT(value) ((struct db_value){.type = DB_TEXT, .text = (value)})
#define JSON(value) ((struct db_value){.type = DB_JSON, .json = (value)})

/* Each takes the connection, the SQL and the values. The SQL must be a literal, because statements
 * are kept by its address. Rows are new objects, keyed by column. */
#define db_run(db, ...) db_query_run(db, DB_QUERY(__VA_ARGS__, {0}))         /* rows changed */
#define db_integer(db, ...) db_query_integer(db, DB_QUERY(__VA_ARGS__, {0})) /* 0 if no row */
#define db_row(db, ...) db_query_row(db, DB_QUERY(__VA_ARGS__, {0}))         /* NULL if no row */
#define db_rows(db, ...) db_query_rows(db, DB_QUERY(__VA_ARGS__, {0}))       /* an array */
#define db_column(db, ...) db_query_column(db, DB_QUERY(__VA_ARGS__, {0}))   /* an array */

#define DB_QUERY(sql, ...) "" sql, ((const struct db_value[]){__VA_ARGS__})
int64_t db_query_run(struct db *db, const char *sql, const struct db_value *values);
int64_t db_query_integer(struct db *db, const char *sql, const struct db_value *values);
json_t *db_query_row(struct db *db, const char *sql, const struct db_value *values);
json_t *db_query_rows(struct db *db, const char *sql, const struct db_value *values);
json_t *db_query_column(struct db *db, const char *sql, const struct db_value *values);
