/* Tokens, and which blobs still have an owner. All of server/store/ runs inside a transaction. */
#pragma once

#include "server/store/db.h"

enum role {
    ROLE_ADMIN,
    ROLE_WORKER,
};

struct access {
    int64_t project;
    enum role role;
};

/* Stores the token's hash under `name`, in place of any earlier one. */
void store_set_token(struct db *db, const char *name, enum role role, const char *token);
bool store_find_token(struct db *db, const char *token, struct access *access);

bool store_job_owns_blob(struct db *db, int64_t job, const char *sha256);

/* Queues a blob for store_take_unowned_blobs to look at. Deleting an owner does so too. */
void store_release_blob(struct db *db, const char *sha256);

/* Empties that queue, and returns a new array of the hashes in it that nothing owns. */
json_t *store_take_unowned_blobs(struct db *db);
