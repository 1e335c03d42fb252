/* Every route, and who may use it. */
#pragma once

#include "server/http/request.h"

/* Sets the request's handler, parameters and access; or fails with 401, 403, 404 or 405. */
bool routes_admit(struct request *request, const char *method);

extern const struct handler submit_handler;                                   /* submit.c */
extern const struct handler list_handler, job_handler, settings_handler;      /* jobs.c */
extern const struct handler cancel_handler, delete_handler, artifact_handler; /* jobs.c */
extern const struct handler events_handler;                                   /* events.c */
extern const struct handler zip_handler;                                      /* zip.c */
extern const struct handler poll_handler, progress_handler, input_handler;    /* work.c */
extern const struct handler result_handler;                                   /* result.c */
extern const struct handler dashboard_handler;                                /* dashboard.c */
