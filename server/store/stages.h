/* A job's stages: adding them from plans, opening them, and counting their progress. */
#pragma once

#include "server/store/db.h"

struct chunk {
    int64_t job, stage, index;
};

/* A new array of {name, chunks, share}, as plan_check takes it. */
json_t *store_list_stages(struct db *db, int64_t job);

/* Adds the checked plan that the stage `parent` returned. */
void store_add_stages(struct db *db, int64_t job, int64_t parent, const json_t *plan);

/* Makes chunks for each waiting stage whose needs have finished, or takes it from the cache. */
void store_open_stages(struct db *db, int64_t job);

/* `outputs` is an array of {name, sha256, size, artifact?}. Those that are no artifact get `role`.
 */
void store_add_outputs(struct db *db, const struct chunk *chunk, const json_t *outputs,
                       const char *role);

/* Counts a finished chunk. True if it was its stage's last. */
bool store_count_chunk(struct db *db, const struct chunk *chunk, int64_t units, double seconds);

/* Brings the job's fraction and message up to date after a change in this stage. */
void store_update_progress(struct db *db, int64_t job, int64_t stage);
