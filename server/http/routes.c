#include "server/http/routes.h"

#include "common/protocol.h"

#define V1 API_PREFIX

const struct route routes[] = {
    {"POST", V1 "/jobs", SUBMITTERS, &submit_handler, "Submit a job", .query = "Idempotency-Key",
     .takes = "Submission", .gives = "Job", .status = MHD_HTTP_CREATED},
    {"GET", V1 "/jobs", VIEWERS, &list_handler, "List jobs, newest first",
     .query = "search state label limit cursor", .gives = "Jobs"},
    {"GET", V1 "/jobs/{job}", VIEWERS, &job_handler, "Show a job, or wait for its end",
     .query = "wait label", .gives = "Job"},
    {"DELETE", V1 "/jobs/{job}", SUBMITTERS, &delete_handler,
     .summary = "Delete a job, and free its files"},
    {"POST", V1 "/jobs/{job}/cancel", SUBMITTERS, &cancel_handler, "Cancel a job", .gives = "Job"},
    {"GET", V1 "/jobs/{job}/events", VIEWERS, &events_handler, "Follow a job until it ends",
     .gives = "text/event-stream"},
    {"GET", V1 "/jobs/{job}/artifacts/{name}", VIEWERS, &artifact_handler, "Fetch one result",
     .query = "label Range If-None-Match", .gives = "application/octet-stream"},
    {"GET", V1 "/jobs/{job}/artifacts.zip", VIEWERS, &zip_handler, "Fetch all results",
     .query = "label Range If-None-Match", .gives = "application/zip"},
    {"GET", V1 "/settings", VIEWERS, &settings_handler, "Describe each setting", .gives = "object"},

    {"GET", V1 "/whoami", ANY_TOKEN, &whoami_handler, "Show the request's token", .gives = "Token"},
    {"GET", V1 "/tokens", ADMINS, &tokens_handler, "List tokens", .gives = "Tokens"},
    {"POST", V1 "/tokens", ADMINS, &add_token_handler,
     "Make a token, and its project if that is new", .takes = "NewToken", .gives = "Token",
     .status = MHD_HTTP_CREATED},
    {"DELETE", V1 "/tokens/{name}", ADMINS, &revoke_token_handler, "Revoke a token",
     .query = "project"},
    {"GET", V1 "/projects", VIEWERS, &projects_handler, "List projects", .gives = "Projects"},
    {"PATCH", V1 "/projects/{project}", ADMINS, &change_project_handler,
     "Set a project's limits or retention", .takes = "ProjectChanges", .gives = "Project"},

    {"POST", V1 "/work", WORKERS, &poll_handler, "Ask for chunks, and renew leases",
     .takes = "object", .gives = "object"},
    {"GET", V1 "/leases/{lease}/blobs/{sha256}", WORKERS, &input_handler, "Fetch a chunk's input",
     .gives = "application/octet-stream"},
    {"POST", V1 "/leases/{lease}/progress", WORKERS, &progress_handler, "Report a chunk's progress",
     .takes = "object"},
    {"POST", V1 "/leases/{lease}/result", WORKERS, &result_handler, "Deliver a chunk's result",
     .takes = "application/octet-stream"},
    {0},
};
