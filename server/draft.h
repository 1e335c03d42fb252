/* Turning a form into a job. These run inside a transaction. */
#pragma once

#include "server/form.h"
#include "server/store/tokens.h"

/* Fails if the project has no room for another job with this many new bytes. */
bool draft_check_room(struct db *db, int64_t project, int64_t bytes, struct error *error);

/* Returns the number of the job, or 0. If the project has a job with this `idempotency_key`, which
 * may be NULL, it is that job, and `*replayed` is set. It changes `form`, which has ended. */
int64_t draft_add_job(struct farm *farm, struct form *form, const struct access *access,
                      const char *idempotency_key, bool *replayed, struct error *error);
