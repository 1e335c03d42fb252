/* Managing tokens and projects. An operator reaches all of them, and an admin its own project's. */
#include "common/field.h"
#include "common/version.h"
#include "server/http/routes.h"
#include "server/store/projects.h"

/* Marks a token as ours, for people and for scanners of secrets. */
#define TOKEN_PREFIX "bkf_"

static bool is_operator(const struct request *request)
{
    return request->access.role == ROLE_OPERATOR;
}

static int64_t visible_project(const struct request *request)
{
    return is_operator(request) ? 0 : request->access.project;
}

static bool check_id(const char *key, const char *text, struct error *error)
{
    return id_is_valid(text) ||
           error_set(error, ERROR_BAD_REQUEST, "%s must be " ID_RULE ", not \"%s\"", key, text);
}

/* The project of that name, or the token's own if it is NULL. To an admin, other projects look
 * alike whether they exist or not. */
static int64_t reach_project(struct request *request, const char *name, bool may_add)
{
    if (!name)
        return request->access.project;
    struct db *db = request->farm->db;
    int64_t project = store_find_project(db, name);
    if (!is_operator(request) && project != request->access.project) {
        error_format(&request->error, ERROR_FORBIDDEN, "this token does not belong to project %s",
                     name);
        return 0;
    }
    if (!project && may_add)
        return check_id("project", name, &request->error) ? store_add_project(db, name) : 0;
    if (!project)
        error_format(&request->error, ERROR_NOT_FOUND, "there is no project %s", name);
    return project;
}

static bool answer_whoami(struct request *request)
{
    json_t *token = store_view_token(farm_begin(request->farm, false), request->access.token);
    json_object_set_new(token, "operator", json_boolean(is_operator(request)));
    json_object_set_new(token, "version", json_string(baker_version));
    if (!token)
        error_format(&request->error, ERROR_UNAUTHORIZED, "this token has been revoked");
    return request_end_with(request, MHD_HTTP_OK, token);
}

static bool answer_tokens(struct request *request)
{
    json_t *tokens = store_view_tokens(farm_begin(request->farm, false), visible_project(request));
    return request_end_with(request, MHD_HTTP_OK, json_pack("{so}", "tokens", tokens));
}

struct wish {
    const char *name, *project;
    enum role role;
};

static bool read_wish(json_t *body, struct wish *wish, struct error *error)
{
    const char *role;
    json_error_t fault;
    if (json_unpack_ex(body, &fault, JSON_STRICT, "{ss ss s?s}", "name", &wish->name, "role", &role,
                       "project", &wish->project) != 0)
        return error_set(error, ERROR_BAD_REQUEST,
                         "a token needs a name and a role, and may have a project: %s", fault.text);
    return check_id("name", wish->name, error) &&
           (role_from_name(role, &wish->role) ||
            error_set(error, ERROR_BAD_REQUEST,
                      "role must be viewer, submitter, admin or worker, not \"%s\"", role));
}

static json_t *add_token(struct request *request, const struct wish *wish)
{
    struct db *db = request->farm->db;
    int64_t project = reach_project(request, wish->project, true);
    if (project && project != DEFAULT_PROJECT && wish->role == ROLE_WORKER) {
        error_format(&request->error, ERROR_FORBIDDEN,
                     "workers bake for every project, so their tokens belong to project default");
        return NULL;
    }
    char *secret = mem_format(TOKEN_PREFIX "%s", digest_random(DIGEST_LENGTH).hex);
    int64_t token =
        project ? store_add_token(db, project, wish->name, wish->role, secret, &request->error) : 0;
    json_t *view = store_view_token(db, token);
    json_object_set_new(view, "token", json_string(secret));
    free(secret);
    return view;
}

static bool answer_add_token(struct request *request)
{
    json_t *body = request_json(request);
    struct wish wish = {0};
    bool added = body && read_wish(body, &wish, &request->error);
    if (added) {
        farm_begin(request->farm, true);
        added = request_end_with(request, MHD_HTTP_CREATED, add_token(request, &wish));
    }
    json_decref(body);
    return added;
}

static bool answer_revoke_token(struct request *request)
{
    struct db *db = farm_begin(request->farm, true);
    int64_t project = reach_project(request, request_query(request, "project"), false);
    bool revoked =
        project && store_revoke_token(db, project, request->parameters[0], &request->error);
    request->service->revocations += revoked;
    return farm_end(request->farm, revoked, &request->error) && request_respond_empty(request);
}

static bool answer_projects(struct request *request)
{
    json_t *projects =
        store_view_projects(farm_begin(request->farm, false), visible_project(request));
    return request_end_with(request, MHD_HTTP_OK, json_pack("{so}", "projects", projects));
}

static bool check_change(struct request *request, const char *key, const json_t *value)
{
    static const struct {
        const char *key;
        bool is_limit, is_whole;
    } fields[] = {{"max_bytes", true, true},
                  {"max_queued", true, true},
                  {"keep_days", false, false},
                  {"keep_jobs", false, true},
                  {"share", true, true}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcmp(fields[i].key, key) != 0)
            continue;
        if (fields[i].is_limit && !is_operator(request))
            return error_set(&request->error, ERROR_FORBIDDEN, "only an operator may set %s", key);
        if (strcmp(key, "share") == 0)
            return (json_integer_value(value) > 0 && json_integer_value(value) <= MAX_SHARE) ||
                   error_set(&request->error, ERROR_BAD_REQUEST,
                             "share must be a whole number from 1 to %d", MAX_SHARE);
        return json_is_null(value) ||
               (json_number_value(value) > 0 && (!fields[i].is_whole || json_is_integer(value))) ||
               error_set(&request->error, ERROR_BAD_REQUEST,
                         "%s must be a %s above 0, or null for no limit", key,
                         fields[i].is_whole ? "whole number" : "number");
    }
    return error_set(
        &request->error, ERROR_BAD_REQUEST,
        "a project has max_bytes, max_queued, keep_days, keep_jobs and share, but no %s", key);
}

static json_t *change_project(struct request *request, json_t *changes)
{
    int64_t project = reach_project(request, request->parameters[0], false);
    if (!project)
        return NULL;
    const char *key;
    json_t *value;
    json_object_foreach (changes, key, value)
        if (!check_change(request, key, value))
            return NULL;
    store_change_project(request->farm->db, project, changes);
    json_t *views = store_view_projects(request->farm->db, project);
    json_t *view = json_incref(json_array_get(views, 0));
    json_decref(views);
    return view;
}

static bool answer_change_project(struct request *request)
{
    json_t *changes = request_json(request);
    if (!changes)
        return false;
    farm_begin(request->farm, true);
    bool changed = request_end_with(request, MHD_HTTP_OK, change_project(request, changes));
    json_decref(changes);
    return changed;
}

const struct handler whoami_handler = {.answer = answer_whoami};
const struct handler tokens_handler = {.answer = answer_tokens};
const struct handler add_token_handler = {.answer = answer_add_token};
const struct handler revoke_token_handler = {.answer = answer_revoke_token};
const struct handler projects_handler = {.answer = answer_projects};
const struct handler change_project_handler = {.answer = answer_change_project};
