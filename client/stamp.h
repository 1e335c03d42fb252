/* The file in a level's output folder that says what its results were made from. It holds no time
 * and no path of this machine, so it stays true in a cache or another checkout. */
#pragma once

#include "client/submission.h"

/* New JSON with the job's "warnings" among its keys; or NULL if there is none that can be read. */
json_t *stamp_read(const char *folder);

/* Sets `*reason` to why the level is stale, for the caller to free, or to NULL if it is not. It
 * fails if an input cannot be read. `stamp` may be NULL. */
bool stamp_judge(const json_t *stamp, const struct arguments *level, const char *version,
                 struct session *session, char **reason, struct error *error);

bool stamp_write(const char *folder, const struct submission *submission, const char *version,
                 const json_t *job, struct error *error);

/* Removes the earlier results that `job` has no longer, unless they have been edited or their
 * identity is in the set `inputs`. */
void stamp_remove_leftovers(const json_t *stamp, const char *folder, const json_t *job,
                            const json_t *inputs);
