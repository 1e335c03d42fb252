#include "server/store/tokens.h"

#include "common/clock.h"
#include "common/digest.h"
#include "common/field.h"
#include "server/store/views.h"

#define SELECT_TOKENS                                         \
    "SELECT t.name, role, p.name AS project, " SQL_CREATED_AT \
    " FROM tokens AS t JOIN projects AS p ON p.id = t.project"

const char *role_name(enum role role)
{
    static const char *const names[ROLE_COUNT] = {
        [ROLE_VIEWER] = "viewer", [ROLE_SUBMITTER] = "submitter", [ROLE_ADMIN] = "admin",
        [ROLE_WORKER] = "worker", [ROLE_OPERATOR] = "operator",
    };
    return names[role];
}

bool role_from_name(const char *name, enum role *role)
{
    for (*role = 0; *role < ROLE_OPERATOR; ++*role)
        if (strcmp(role_name(*role), name) == 0)
            return true;
    return false;
}

void store_set_token(struct db *db, const char *name, enum role role, const char *token)
{
    struct digest hash = digest_of_text(token);
    db_run(db,
           "INSERT INTO tokens (project, name, role, sha256, created_at, built_in)"
           " VALUES (?1, ?2, ?3, ?4, ?5, 1) ON CONFLICT (project, name)"
           " DO UPDATE SET sha256 = ?4, created_at = ?5 WHERE sha256 != ?4",
           INT(DEFAULT_PROJECT), TEXT(name), TEXT(role_name(role)), TEXT(hash.hex),
           REAL(clock_wall()));
}

int64_t store_add_token(struct db *db, int64_t project, const char *name, enum role role,
                        const char *token, struct error *error)
{
    struct digest hash = digest_of_text(token);
    int64_t number = db_integer(db,
                                "INSERT INTO tokens (project, name, role, sha256, created_at)"
                                " VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id",
                                INT(project), TEXT(name), TEXT(role_name(role)), TEXT(hash.hex),
                                REAL(clock_wall()));
    if (!number)
        error_format(error, ERROR_CONFLICT, "the project has a token named %s already", name);
    return number;
}

bool store_revoke_token(struct db *db, int64_t project, const char *name, struct error *error)
{
    if (db_run(db, "DELETE FROM tokens WHERE project = ? AND name = ? AND NOT built_in",
               INT(project), TEXT(name)))
        return true;
    if (db_integer(db, "SELECT 1 FROM tokens WHERE project = ? AND name = ?", INT(project),
                   TEXT(name)))
        return error_set(error, ERROR_CONFLICT,
                         "the token %s is the server's own: to replace it, delete admin.token and "
                         "restart the server",
                         name);
    return error_set(error, ERROR_NOT_FOUND, "the project has no token named %s", name);
}

bool store_find_token(struct db *db, const char *token, struct access *access)
{
    /* The search's timing tells of the hash at most, which does not lead back to a token. */
    struct digest hash = digest_of_text(token);
    json_t *row =
        db_row(db,
               "SELECT t.id, project, t.name, role, p.name AS project_name FROM tokens AS t"
               " JOIN projects AS p ON p.id = project WHERE sha256 = ?",
               TEXT(hash.hex));
    enum role role;
    bool found = role_from_name(field_text(row, "role"), &role);
    if (found) {
        access->token = field_integer(row, "id");
        access->project = field_integer(row, "project");
        access->role =
            role == ROLE_ADMIN && access->project == DEFAULT_PROJECT ? ROLE_OPERATOR : role;
        snprintf(access->name, sizeof access->name, "%s", field_text(row, "name"));
        snprintf(access->project_name, sizeof access->project_name, "%s",
                 field_text(row, "project_name"));
    }
    json_decref(row);
    return found;
}

bool store_token_is_revoked(struct db *db, int64_t token)
{
    return !db_integer(db, "SELECT 1 FROM tokens WHERE id = ?", INT(token));
}

json_t *store_view_token(struct db *db, int64_t token)
{
    return db_row(db, SELECT_TOKENS " WHERE t.id = ?", INT(token));
}

json_t *store_view_tokens(struct db *db, int64_t project)
{
    return db_rows(db, SELECT_TOKENS " WHERE ? IN (0, t.project) ORDER BY p.name, t.name",
                   INT(project));
}
