/* Projects: their limits, and how long they keep their jobs. Their numbers are never 0. */
#pragma once

#include "server/store/db.h"

/* The project's number, or 0. */
int64_t store_find_project(struct db *db, const char *name);
int64_t store_add_project(struct db *db, const char *name);

/* A new array of {name, bytes, max_bytes, max_queued, keep_days, keep_jobs, share}: of one project,
 * or with 0 of all. */
json_t *store_view_projects(struct db *db, int64_t project);

/* Sets those of the last five that `changes` holds. */
void store_change_project(struct db *db, int64_t project, const json_t *changes);

/* Each fails if the project would be past its limit with that many more. */
bool store_check_queue(struct db *db, int64_t project, int64_t more_jobs, struct error *error);
bool store_check_storage(struct db *db, int64_t project, int64_t more_bytes, struct error *error);

/* A new object of sums over all projects: the bytes that they hold, and their ended jobs. */
json_t *store_view_totals(struct db *db);

/* A new array of {number, id, project}: up to `limit` ended jobs that are kept no longer. */
json_t *store_list_expired_jobs(struct db *db, int limit);
