/* Finding jobs by name, state and label. */
#pragma once

#include "server/store/db.h"

/* A NULL member matches every job. */
struct job_filter {
    int64_t project;
    const char *name;     /* a part of it, as valid UTF-8 in any case */
    const char *states;   /* checked names, with commas between them */
    const json_t *labels; /* an object: the job has all of them */
};

/* A new array of the numbers of up to `limit` jobs that are under `before`, newest first. */
json_t *store_search_jobs(struct db *db, const struct job_filter *filter, int64_t before,
                          int64_t limit);

/* Gives a new job its labels, and the form of its name that searches read. */
void store_index_job(struct db *db, int64_t job, const char *name, const json_t *labels);
