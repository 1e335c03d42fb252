/* The cache of finished stages, which spares later jobs of the same project from running them.
 * An entry lasts until it is the least recently used of a full cache, or until every job that made
 * or took it has been deleted. docs/reuse.md says what a key holds. */
#pragma once

#include "server/store/stages.h"

/* Both are for the server's start, in this order. The first is true if the last server had another
 * version of the baker, or the database is a backup's. Then, or after another `boot` of the
 * machine, the second drops all entries. */
bool reuse_has_other_baker(struct db *db);
void reuse_start(struct db *db, int64_t max_bytes, const char *boot);

/* Starts the key of a stage that has just been added from this entry of a plan. */
void reuse_describe(struct db *db, int64_t stage, const json_t *entry);

/* For a stage whose needs have finished. If the cache has it, gives it its outputs and warnings and
 * returns the plan that it made, as a new array; the caller finishes it. Otherwise NULL. */
json_t *reuse_take(struct db *db, int64_t job, int64_t stage);

/* Call the first for each chunk that succeeds, and the second once its stage has finished. */
void reuse_note_chunk(struct db *db, const struct chunk *chunk, const json_t *result);
void reuse_keep(struct db *db, const struct chunk *last, const json_t *plan);

/* Each drops the entries that may be damaged: those with this blob, or those that the job used. */
void store_forget_blob(struct db *db, const char *sha256);
void reuse_forget_job(struct db *db, int64_t job);
