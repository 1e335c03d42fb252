/* Tokens, which are stored as hashes, and what each allows. */
#pragma once

#include "server/limits.h"
#include "server/store/db.h"

/* Its admins are the farm's operators, and workers' tokens belong to it. */
#define DEFAULT_PROJECT 1

enum role {
    ROLE_VIEWER,
    ROLE_SUBMITTER,
    ROLE_ADMIN,
    ROLE_WORKER,
    ROLE_OPERATOR, /* no token is given it: it is what an admin of the default project has */
    ROLE_COUNT
};

const char *role_name(enum role role);
/* False unless a token can be given this role. */
bool role_from_name(const char *name, enum role *role);

struct access {
    int64_t token, project;
    enum role role;
    char name[MAX_ID_BYTES + 1], project_name[MAX_ID_BYTES + 1];
};

/* For the tokens that the server makes itself at each start. It replaces one of that name. */
void store_set_token(struct db *db, const char *name, enum role role, const char *token);

/* Returns the new token's number, or fails if the project has one of that name. */
int64_t store_add_token(struct db *db, int64_t project, const char *name, enum role role,
                        const char *token, struct error *error);
bool store_revoke_token(struct db *db, int64_t project, const char *name, struct error *error);

bool store_find_token(struct db *db, const char *token, struct access *access);
bool store_token_is_revoked(struct db *db, int64_t token);

/* A new {name, role, project, created_at}. */
json_t *store_view_token(struct db *db, int64_t token);
/* A new array of those of one project, or with 0 of all. */
json_t *store_view_tokens(struct db *db, int64_t project);
