/* Fetching a job's results. */
#pragma once

#include "client/session.h"

/* Fails with the job's own error unless it has succeeded. */
bool job_check_succeeded(const json_t *job, struct error *error);

/* Writes the artifacts into `folder`, and prints their paths. No file there is replaced until all
 * have arrived and match their hashes. */
bool download_artifacts(struct session *session, const json_t *job, const char *folder,
                        struct error *error);
