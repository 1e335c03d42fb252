/* Finding a request's route, and checking its token against it. */
#include "common/protocol.h"
#include "server/http/routes.h"

#include <strings.h>

/* If `parameters` is not NULL, it gets a copy of what each {name} matched. */
static bool match(const char *pattern, const char *path, char **parameters)
{
    for (; *pattern; pattern++) {
        size_t length = *pattern == '{' ? strcspn(path, "/") : *pattern == *path;
        if (length == 0)
            return false;
        if (*pattern == '{') {
            pattern += strcspn(pattern, "}");
            if (parameters)
                *parameters++ = mem_format("%.*s", (int)length, path);
        }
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
    request->revocations = request->service->revocations;
    bool known =
        store_find_token(db, header + strlen(scheme), &request->access) ||
        error_set(&request->error, ERROR_UNAUTHORIZED, "the farm does not know this token");
    return farm_end(request->farm, known, &request->error);
}

static bool authorize(struct request *request, const struct route *route)
{
    if (route->roles == NO_TOKEN)
        return true;
    return authenticate(request) &&
           (route->roles & 1U << request->access.role ||
            error_set(&request->error, ERROR_FORBIDDEN, "a token with the role %s may not %s %s%s",
                      role_name(request->access.role), request->method, request->path,
                      route->roles == OPERATOR ? ", which is for admins of project default" : ""));
}

static bool refuse_method(struct request *request, const char *allowed)
{
    error_format(&request->error, ERROR_BAD_METHOD, "%s takes %s, not %s", request->path, allowed,
                 request->method);
    request_respond_error(request);
    MHD_add_response_header(request->response, MHD_HTTP_HEADER_ALLOW, allowed);
    return false;
}

bool routes_admit(struct request *request)
{
    /* libmicrohttpd leaves out the body. */
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    char allowed[64] = "";
    for (const struct route *route = routes; route->method; route++) {
        if (!match(route->pattern, request->path, NULL))
            continue;
        if (strcmp(route->method, method) == 0) {
            request->route = route;
            request->handler = route->handler;
            return authorize(request, route) &&
                   match(route->pattern, request->path, request->parameters);
        }
        size_t length = strlen(allowed);
        snprintf(allowed + length, sizeof allowed - length, "%s%s", length ? ", " : "",
                 route->method);
    }
    if (*allowed)
        return refuse_method(request, allowed);
    if (strncmp(request->path, API_PREFIX "/", strlen(API_PREFIX "/")) == 0)
        return error_set(&request->error, ERROR_NOT_FOUND, "there is no route %s", request->path);
    request->handler = &dashboard_handler;
    return strcmp(method, "GET") == 0 ||
           error_set(&request->error, ERROR_NOT_FOUND,
                     "there is no route %s: the API is under " API_PREFIX, request->path);
}

bool routes_readmit(struct request *request)
{
    return !request->access.token || request->revocations == request->service->revocations ||
           authenticate(request);
}
