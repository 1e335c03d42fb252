/* The OpenAPI 3.1 document, from the table of routes. */
#include "common/field.h"
#include "server/http/routes.h"
#include "server/http/schemas.h"

static const struct parameter {
    const char *name, *place, *type, *help;
} parameters[] = {
    {"job", "path", "string",
     "A job's id. In a GET, `latest` is the newest success with the labels"},
    {"search", "query", "string", "A part of the job's name, in any case"},
    {"state", "query", "string", "One state, or several with commas"},
    {"label", "query", "[string]", "KEY=VALUE. A job must have all of them"},
    {"limit", "query", "integer", "Jobs on a page"},
    {"cursor", "query", "string", "The last page's `next`"},
    {"wait", "query", "number", "Seconds to wait for the job's end"},
    {"project", "query", "string", "For an operator: the token's project"},
    {"size", "query", "integer", "Bytes in the whole file. Required"},
    {"offset", "query", "integer", "Where in the file the body starts"},
    {"Idempotency-Key", "header", "string", "A retry with the same key gives the first job"},
    {"Range", "header", "string", "One range of bytes"},
    {"If-None-Match", "header", "string", "The ETag of a copy at hand"},
};

/* One that the table lacks is a text. */
static json_t *describe_parameter(const char *name, size_t length, bool in_path)
{
    struct parameter found = {.place = in_path ? "path" : "query", .type = "string"};
    for (const struct parameter *row = parameters; row < parameters + COUNT_OF(parameters); row++)
        if (strlen(row->name) == length && strncmp(row->name, name, length) == 0 &&
            in_path == (strcmp(row->place, "path") == 0))
            found = *row;
    return json_pack("{ss% ss sb so ss*}", "name", name, length, "in", found.place, "required",
                     in_path, "schema", schemas_type(found.type), "description", found.help);
}

static json_t *describe_parameters(const struct route *route)
{
    json_t *list = json_array();
    for (const char *at = route->pattern; (at = strchr(at, '{')); at++)
        json_array_append_new(list, describe_parameter(at + 1, strcspn(at + 1, "}"), true));
    for (const char *at = route->query; at && *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        json_array_append_new(list, describe_parameter(at, length, false));
        at += length;
    }
    return list;
}

static json_t *describe_content(const char *body)
{
    if (strchr(body, '/'))
        return json_pack("{s{}}", body);
    const char *media = strcmp(body, "Submission") == 0 ? "multipart/form-data"
                        : strcmp(body, "Problem") == 0  ? "application/problem+json"
                                                        : "application/json";
    return json_pack("{s{so}}", media, "schema", schemas_type(body));
}

static json_t *describe_responses(const struct route *route)
{
    unsigned status = route->gives ? MHD_HTTP_OK : MHD_HTTP_NO_CONTENT;
    status = route->status ? route->status : status;
    char key[16];
    snprintf(key, sizeof key, "%u", status);
    return json_pack("{s{ss so*} s{ss so}}", key, "description", MHD_get_reason_phrase_for(status),
                     "content", route->gives ? describe_content(route->gives) : NULL, "default",
                     "description", "An error", "content", describe_content("Problem"));
}

static json_t *describe_route(const struct route *route)
{
    json_t *roles = json_array();
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (route->roles & 1U << role)
            json_array_append_new(roles, json_string(role_name(role)));
    json_t *operation =
        json_pack("{ss so so so}", "summary", route->summary, "x-roles", roles, "parameters",
                  describe_parameters(route), "responses", describe_responses(route));
    if (route->roles == NO_TOKEN)
        json_object_set_new(operation, "security", json_array());
    if (route->takes)
        json_object_set_new(
            operation, "requestBody",
            json_pack("{sb so}", "required", true, "content", describe_content(route->takes)));
    return operation;
}

static json_t *describe_paths(void)
{
    json_t *paths = json_object();
    for (const struct route *route = routes; route->method; route++) {
        char method[16] = "";
        for (size_t i = 0; route->method[i]; i++)
            method[i] = (char)tolower(route->method[i]);
        if (!json_object_get(paths, route->pattern))
            json_object_set_new(paths, route->pattern, json_object());
        json_object_set_new(json_object_get(paths, route->pattern), method, describe_route(route));
    }
    return paths;
}

static bool answer(struct request *request)
{
    /* The server's URL is relative to the document's, which holds behind a proxy too. */
    return request_respond_json(
        request, MHD_HTTP_OK,
        json_pack("{ss s{ss ss} s[{ss}] s[{s[]}] so s{s{s{ss ss}} so}}", "openapi", "3.1.0", "info",
                  "title", PACKAGE_NAME, "version", PACKAGE_VERSION, "servers", "url", "../..",
                  "security", "token", "paths", describe_paths(), "components", "securitySchemes",
                  "token", "type", "http", "scheme", "bearer", "schemas", schemas_describe()));
}

const struct handler openapi_handler = {.answer = answer};
