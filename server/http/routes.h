/* Every route, and who may use it. The OpenAPI document comes from this table. */
#pragma once

#include "server/http/request.h"

/* Sets of roles. Each of the first four holds those before it. */
enum {
    OPERATOR = 1 << ROLE_OPERATOR,
    ADMINS = OPERATOR | 1 << ROLE_ADMIN,
    SUBMITTERS = ADMINS | 1 << ROLE_SUBMITTER,
    VIEWERS = SUBMITTERS | 1 << ROLE_VIEWER,
    WORKERS = OPERATOR | 1 << ROLE_WORKER,
    ANY_TOKEN = VIEWERS | WORKERS,
    NO_TOKEN = 0,
};

/* In the order of its rows. NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
struct route {
    const char *method;
    const char *pattern; /* each {name} matches one segment */
    unsigned roles;
    const struct handler *handler;

    /* For the document. openapi.c has the parameters and the schemas that these name. */
    const char *summary;
    const char *query;         /* its parameters and headers, with spaces between them */
    const char *takes, *gives; /* a schema, or a media type; with no `gives`, the answer is 204 */
    unsigned status;           /* of success, if it is neither 200 nor 204 */
};

/* Ends with a row that has no method. */
extern const struct route routes[];

/* Sets the request's route, parameters and access; or fails with 401, 403, 404 or 405. */
bool routes_admit(struct request *request);

/* Fails if the token has been revoked since, as it may be during a long body or a wait. */
bool routes_readmit(struct request *request);

extern const struct handler submit_handler;                                  /* submit.c */
extern const struct handler list_handler, job_handler, settings_handler;     /* jobs.c */
extern const struct handler cancel_handler, delete_handler, log_handler;     /* jobs.c */
extern const struct handler job_settings_handler, files_handler;             /* jobs.c */
extern const struct handler missing_handler, upload_handler;                 /* uploads.c */
extern const struct handler remove_upload_handler;                           /* uploads.c */
extern const struct handler events_handler;                                  /* events.c */
extern const struct handler artifact_handler, zip_handler;                   /* downloads.c */
extern const struct handler preview_handler, file_handler;                   /* downloads.c */
extern const struct handler poll_handler, progress_handler, input_handler;   /* work.c */
extern const struct handler pause_handler, resume_handler, retry_handler;    /* steer.c */
extern const struct handler priority_handler, stages_handler;                /* steer.c */
extern const struct handler workers_handler, drain_handler, undrain_handler; /* steer.c */
extern const struct handler load_handler;                                    /* steer.c */
extern const struct handler result_handler;                                  /* result.c */
extern const struct handler dashboard_handler;                               /* dashboard.c */
extern const struct handler feed_handler;                                    /* feed.c */
extern const struct handler backup_handler;                                  /* backup.c */
extern const struct handler health_handler, metrics_handler;                 /* monitor.c */
extern const struct handler openapi_handler;                                 /* openapi.c */
extern const struct handler whoami_handler, tokens_handler;                  /* access.c */
extern const struct handler add_token_handler, revoke_token_handler;         /* access.c */
extern const struct handler projects_handler, change_project_handler;        /* access.c */
