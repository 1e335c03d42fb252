/* What follows when a blob's file is found missing or damaged. */
#pragma once

#include "server/store/db.h"

/* The hashes of all the blobs of the jobs that have this one, as a new array. */
json_t *store_list_companions(struct db *db, const char *sha256);

/* Forgets the blobs with these hashes. Each job that had made one is queued again, and each
 * unfinished job that had one uploaded fails. Returns the numbers of both, as a new array. */
json_t *store_lose_blobs(struct db *db, const json_t *hashes);
