/* Which blobs still have an owner. All of server/store/ runs inside a transaction. */
#pragma once

#include "server/store/tokens.h"

bool store_job_owns_blob(struct db *db, int64_t job, const char *sha256);

/* Drops some of the intermediates of ended jobs, and of the outputs of entries that have left the
 * cache. They are too many for the transaction that ends either. False once none is left. */
bool store_drop_spent_owners(struct db *db);

/* Queues a blob for collection. Deleting an owner does so too. */
void store_release_blob(struct db *db, const char *sha256);

/* Takes up to `limit` hashes out of that queue, and returns them as a new array. */
json_t *store_take_released_blobs(struct db *db, int limit);

/* For one of those: true if nothing has owned it since. */
bool store_blob_may_go(struct db *db, const char *sha256);

/* While there is a pause, that queue is left as it is. This returns the new one's number. */
int64_t store_pause_collection(struct db *db);
/* With 0, it ends every pause. */
void store_resume_collection(struct db *db, int64_t pause);
