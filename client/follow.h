/* Watching a job until it ends. */
#pragma once

#include "client/session.h"

/* Sees each state of the job. Returning false ends the watch. */
typedef bool follow_observer(void *context, const json_t *job);

/* Returns the job's last state seen, as new JSON. It outlasts a restart of the server. */
json_t *follow_job(struct session *session, const char *id, follow_observer *observe, void *context,
                   struct error *error);
