/* Jobs as the API shows them. Each result is new JSON. */
#pragma once

#include "server/store/search.h"

/* The SQL that gives a column of seconds as an RFC 3339 time. */
#define SQL_DATE(column) "strftime('%Y-%m-%dT%H:%M:%fZ', " column ", 'unixepoch')"
#define SQL_CREATED_AT SQL_DATE("created_at") " AS created_at"

/* NULL if there is no such job. */
json_t *store_view_job(struct db *db, int64_t job);

/* {given, resolved}, or NULL if there is no such job. */
json_t *store_view_settings(struct db *db, int64_t job);

/* The {role, name, size, sha256} of each of its uploads, in their order. */
json_t *store_view_files(struct db *db, int64_t job);

/* {jobs, next}: up to `limit` jobs with a number under `before`, newest first. */
json_t *store_view_page(struct db *db, const struct job_filter *filter, int64_t before,
                        int64_t limit);

/* Grows whenever the job changes. It is 0 if there is no such job. */
int64_t store_job_revision(struct db *db, int64_t job);

/* True too if there is no such job. */
bool store_job_has_ended(struct db *db, int64_t job);

/* The {fraction, message} at which each stage finished, in that order, after the first `skip`. */
json_t *store_view_stage_ends(struct db *db, int64_t job, int64_t skip);
