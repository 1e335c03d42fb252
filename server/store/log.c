#include "server/store/log.h"

#include "common/clock.h"
#include "common/text.h"
#include "server/limits.h"
#include "server/store/views.h"

#include <stdarg.h>

#define SQL_TIME SQL_DATE("time")

void store_log(struct db *db, int64_t job, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_repair(text);
    db_run(db, "INSERT INTO log (job, time, text) SELECT number, ?, ? FROM jobs WHERE number = ?",
           REAL(clock_wall()), TEXT(text), INT(job));
    db_run(db,
           "DELETE FROM log WHERE line ="
           " (SELECT line FROM log WHERE job = ? ORDER BY line DESC LIMIT 1 OFFSET ?)",
           INT(job), INT(MAX_JOB_LOG_LINES));
}

json_t *store_view_log(struct db *db, int64_t job)
{
    /* The stages' rows hold their times already, so they cost a running job nothing. */
    return db_column(
        db,
        "SELECT " SQL_TIME " || ' ' || text FROM (SELECT time, text FROM log WHERE job = ?1"
        " UNION ALL SELECT started_at,"
        "  printf('stage %s started, with %d chunk%s', name, chunks, iif(chunks = 1, '', 's'))"
        "  FROM stages WHERE job = ?1 AND started_at < coalesce(ended_at, 1e99)"
        " UNION ALL SELECT ended_at,"
        "  printf(iif(reused, 'stage %s was reused', 'stage %s finished, after %.3f s in bakers'),"
        "   name, baker_seconds)"
        "  FROM stages WHERE job = ?1 AND ended_at IS NOT NULL) ORDER BY time",
        INT(job));
}

int64_t store_last_log_line(struct db *db)
{
    return db_integer(db, "SELECT max(line) FROM log");
}

json_t *store_log_since(struct db *db, int64_t line)
{
    return db_rows(db,
                   "SELECT line, j.id AS job, p.name AS project, text FROM log"
                   " CROSS JOIN jobs AS j ON j.number = job JOIN projects AS p ON p.id = j.project"
                   " WHERE line > ? ORDER BY line",
                   INT(line));
}
