/* Fetching a job's results. */
#pragma once

#include "client/session.h"

/* Fails with the job's own error unless it has succeeded. */
bool job_check_succeeded(const json_t *job, struct error *error);

/* Whether the file at `path` is this artifact. */
bool download_is_at(const json_t *artifact, const char *path);

/* Fails if an artifact would change a file in `folder` whose identity is in the set `inputs`. */
bool download_check_spared(const json_t *job, const char *folder, const json_t *inputs,
                           struct error *error);

/* Writes the artifacts into `folder`. No file there is replaced until all have arrived and match
 * their hashes. */
bool download_artifacts(struct session *session, const json_t *job, const char *folder,
                        struct error *error);

/* A new array of where they go, whose texts may not be UTF-8. */
json_t *download_paths(const json_t *job, const char *folder);
