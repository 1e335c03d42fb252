/* Each job's log: what happened to it, for people to read. */
#pragma once

#include "server/store/db.h"

/* Adds a line. A job keeps its newest MAX_JOB_LOG_LINES. */
void store_log(struct db *db, int64_t job, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A new array of lines, each starting with its time. Stages' starts and ends are among them. */
json_t *store_view_log(struct db *db, int64_t job);

/* The number of the newest line of any job. */
int64_t store_last_log_line(struct db *db);

/* A new array of {line, job, project, text}: all jobs' lines after that number. */
json_t *store_log_since(struct db *db, int64_t line);
