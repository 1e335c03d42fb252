/* Taking a scene through a farm. */
#pragma once

#include "client/arguments.h"
#include "client/session.h"

/* Submits the scene, with the files that it turns out to need, and shows progress and warnings.
 * Returns the job once it has ended, in whatever state. An interruption cancels it. It fails if
 * the artifacts would replace an input in arguments->output. */
json_t *bake_run_job(struct session *session, const struct arguments *arguments,
                     struct error *error);

bool command_bake(struct session *session, const struct arguments *arguments, struct error *error);
