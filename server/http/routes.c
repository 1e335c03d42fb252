#include "server/http/routes.h"

#include "common/protocol.h"

#include <strings.h>

/* An admin may use every route; other roles only their own. */
static const struct route {
    const char *method, *pattern;
    enum role role;
    const struct handler *handler;
} routes[] = {
    {"GET", "/settings", ROLE_ADMIN, &settings_handler},
    {"POST", "/jobs", ROLE_ADMIN, &submit_handler},
    {"GET", "/jobs", ROLE_ADMIN, &list_handler},
    {"GET", "/jobs/*", ROLE_ADMIN, &job_handler},
    {"DELETE", "/jobs/*", ROLE_ADMIN, &delete_handler},
    {"POST", "/jobs/*/cancel", ROLE_ADMIN, &cancel_handler},
    {"GET", "/jobs/*/events", ROLE_ADMIN, &events_handler},
    {"GET", "/jobs/*/artifacts/*", ROLE_ADMIN, &artifact_handler},
    {"GET", "/jobs/*/artifacts.zip", ROLE_ADMIN, &zip_handler},
    {"POST", "/work", ROLE_WORKER, &poll_handler},
    {"GET", "/leases/*/blobs/*", ROLE_WORKER, &input_handler},
    {"POST", "/leases/*/progress", ROLE_WORKER, &progress_handler},
    {"POST", "/leases/*/result", ROLE_WORKER, &result_handler},
};

/* A * matches one segment. If `parameters` is not NULL, it gets a copy of each. */
static bool match(const char *pattern, const char *path, char **parameters)
{
    for (; *pattern; pattern++) {
        size_t length = *pattern == '*' ? strcspn(path, "/") : *pattern == *path;
        if (length == 0)
            return false;
        if (*pattern == '*' && parameters)
            *parameters++ = mem_format("%.*s", (int)length, path);
        path += length;
    }
    return !*path;
}

static bool authenticate(struct request *request)
{
    static const char scheme[] = "Bearer ";
    const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return error_set(&request->error, ERROR_UNAUTHORIZED,
                         "send a token in the header \"Authorization: Bearer TOKEN\"");
    struct db *db = farm_begin(request->farm, false);
    bool known =
        store_find_token(db, header + strlen(scheme), &request->access) ||
        error_set(&request->error, ERROR_UNAUTHORIZED, "the farm does not know this token");
    return farm_end(request->farm, known, &request->error);
}

static bool refuse_method(struct request *request, const char *method, const char *allowed)
{
    error_format(&request->error, ERROR_BAD_METHOD, "%s takes %s, not %s", request->path, allowed,
                 method);
    request_respond_error(request);
    MHD_add_response_header(request->response, MHD_HTTP_HEADER_ALLOW, allowed);
    return false;
}

static bool admit_to_api(struct request *request, const char *method, const char *path)
{
    char allowed[64] = "";
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (!match(route->pattern, path, NULL))
            continue;
        if (strcmp(route->method, method) != 0) {
            size_t length = strlen(allowed);
            snprintf(allowed + length, sizeof allowed - length, "%s%s", length ? ", " : "",
                     route->method);
            continue;
        }
        if (request->access.role != ROLE_ADMIN && request->access.role != route->role)
            return error_set(&request->error, ERROR_FORBIDDEN, "this token may not use %s",
                             request->path);
        request->handler = route->handler;
        return match(route->pattern, path, request->parameters);
    }
    if (*allowed)
        return refuse_method(request, method, allowed);
    return error_set(&request->error, ERROR_NOT_FOUND, "there is no route %s", request->path);
}

bool routes_admit(struct request *request, const char *method)
{
    /* libmicrohttpd leaves out the body. */
    if (strcmp(method, "HEAD") == 0)
        method = "GET";
    if (strncmp(request->path, API_PREFIX "/", strlen(API_PREFIX "/")) == 0)
        return authenticate(request) &&
               admit_to_api(request, method, request->path + strlen(API_PREFIX));
    request->handler = &dashboard_handler;
    return strcmp(method, "GET") == 0 ||
           error_set(&request->error, ERROR_NOT_FOUND,
                     "there is no route %s: the API is under " API_PREFIX, request->path);
}
