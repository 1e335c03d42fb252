/* Taking a scene through a farm. */
#pragma once

#include "client/arguments.h"
#include "client/session.h"

/* Submits the scene, with the files that it turns out to need, and shows progress and warnings.
 * Returns the job once it has ended, in whatever state; the outcome's report owns it. An
 * interruption cancels it. It fails if the artifacts would replace an input in the output folder.
 */
const json_t *bake_run_job(struct session *session, const struct arguments *arguments,
                           struct outcome *outcome, struct error *error);

/* Fetches the results into the output folder, if there is one, and lists them. Then it fails on
 * warnings under --strict. */
bool bake_deliver(struct session *session, const struct arguments *arguments, const json_t *job,
                  struct outcome *outcome, struct error *error);

reporting_function command_bake;
