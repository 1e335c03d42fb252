/* What follows when a blob's file is found missing or damaged. */
#pragma once

#include "server/store/db.h"

/* The hashes of all the blobs of the jobs that have this one, as a new array. */
json_t *store_list_companions(struct db *db, const char *sha256);

/* Forgets the blobs with these hashes. An unfinished job starts again if it had made one, and fails
 * if it had one uploaded. Returns the numbers of both kinds, as a new array. A job that has ended
 * loses only such a preview. */
json_t *store_lose_blobs(struct db *db, const json_t *hashes);

/* Gives a job that has succeeded a mender, unless it has one: a second job with the same uploads
 * and settings, whose equal results put the lost files back. The first is not touched, so its sound
 * results are never at risk. A mender is deleted when it succeeds. */
void store_mend_job(struct db *db, int64_t job);

/* A new {id, state, message, error_message} of the job's mender, or NULL. */
json_t *store_find_mender(struct db *db, int64_t job);
