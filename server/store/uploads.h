/* Files that are sent ahead of a job, and which blobs a project may name in one. */
#pragma once

#include "server/store/db.h"

/* Whether the blob is one of the project's whole uploads, or a file or result of one of its jobs.
 * What other projects have makes no difference. */
bool store_project_holds(struct db *db, int64_t project, const char *sha256);

/* A new {size, received, state} of an upload that is not whole yet; or NULL. */
json_t *store_find_upload(struct db *db, int64_t project, const char *sha256);

/* Records how far it has come. A NULL `state` means that it is whole, and owns its blob. */
void store_set_upload(struct db *db, int64_t project, const char *sha256, int64_t size,
                      int64_t received, const json_t *state);

/* False if there was none. */
bool store_remove_upload(struct db *db, int64_t project, const char *sha256);

/* Removes the whole uploads among `files`, an array of {sha256}, which a job now owns. */
void store_take_uploads(struct db *db, int64_t project, const json_t *files);

/* Removes those that were last touched before this time. True if there were any. */
bool store_expire_uploads(struct db *db, double before);
