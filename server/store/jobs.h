/* A job's life, from submission to deletion. Jobs go by their number here, which is never 0. */
#pragma once

#include "server/store/db.h"

struct new_job {
    int64_t project;
    const char *name, *submitter;
    const char *idempotency_key, *form_sha256; /* both may be NULL */
    int priority;
    int64_t mends; /* the job whose results it makes again, or 0 */
    json_t *given, *settings, *labels;
    json_t *uploads; /* an array of {name, sha256, size} */
};

int64_t store_add_job(struct db *db, const struct new_job *wanted);

/* The number of the project's job with this Idempotency-Key, which may be NULL; or 0. */
int64_t store_find_job_by_key(struct db *db, int64_t project, const char *key);
bool store_job_has_form(struct db *db, int64_t job, const char *form_sha256);

/* The number of the project's job with this id, or 0. */
int64_t store_find_job(struct db *db, int64_t project, const char *id, struct error *error);

/* Fails if the job has succeeded or failed already. */
bool store_cancel_job(struct db *db, int64_t job, struct error *error);
void store_fail_job(struct db *db, int64_t job, const struct error *reason);
void store_delete_job(struct db *db, int64_t job);

/* Opens the stages whose needs are met, and ends the job if none is left. */
void store_advance_job(struct db *db, int64_t job);

/* Takes a running job back to its uploads. */
void store_restart_job(struct db *db, int64_t job);
