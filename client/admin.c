#include "client/admin.h"

#include "common/field.h"
#include "common/options.h"
#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_COLUMNS 8
#define BACKUP_SILENCE_SECONDS 3600L

/* The caller frees it. */
static char *cell_of(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    if (!row)
        return mem_format("%s", key);
    if (json_is_number(value))
        return mem_format("%.15g", json_number_value(value));
    char *text = mem_format("%s", json_is_string(value) ? json_string_value(value) : "-");
    text_repair(text);
    return text;
}

/* With a NULL row, it prints the heading. */
static void print_row(const json_t *row, const char *const *keys, const int *widths)
{
    for (size_t k = 0; keys[k]; k++) {
        char *cell = cell_of(row, keys[k]);
        for (char *at = cell; !row && *at; at++)
            *at = (char)toupper(*at);
        printf(keys[k + 1] ? "%-*s  " : "%-*s\n", keys[k + 1] ? widths[k] : 0, cell);
        free(cell);
    }
}

/* Prints the list `name` of the answer to GET /NAME. `keys` ends with NULL. */
static bool print_list(struct session *session, const char *name, const char *const *keys,
                       struct error *error)
{
    json_t *answer = session_run(session, call_new(&session->address, "GET", "/%s", name), error);
    if (!answer)
        return false;
    const json_t *rows = json_object_get(answer, name);
    int widths[MAX_COLUMNS] = {0};
    /* The row past the last is NULL, which measures the heading. */
    for (size_t i = 0; i <= json_array_size(rows); i++)
        for (size_t k = 0; keys[k]; k++) {
            char *cell = cell_of(json_array_get(rows, i), keys[k]);
            widths[k] = (int)strlen(cell) > widths[k] ? (int)strlen(cell) : widths[k];
            free(cell);
        }
    print_row(NULL, keys, widths);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(json_array_get(rows, i), keys, widths);
    json_decref(answer);
    return true;
}

bool command_whoami(struct session *session, const struct arguments *arguments, struct error *error)
{
    (void)arguments;
    json_t *token = session_run(session, call_new(&session->address, "GET", "/whoami"), error);
    if (token)
        printf("name: %s\nrole: %s\nproject: %s\n", field_text(token, "name"),
               field_text(token, "role"), field_text(token, "project"));
    return session_drop(token);
}

bool command_token_list(struct session *session, const struct arguments *arguments,
                        struct error *error)
{
    (void)arguments;
    return print_list(session, "tokens",
                      (const char *[]){"project", "name", "role", "created_at", NULL}, error);
}

bool command_token_add(struct session *session, const struct arguments *arguments,
                       struct error *error)
{
    json_t *wish = json_pack("{ss ss ss*}", "name", arguments->operands[0], "role",
                             arguments->operands[1], "project", arguments->project);
    if (!wish)
        return error_set(error, ERROR_BAD_REQUEST, "a name is not UTF-8");
    json_t *token = session_send_json(session, "POST", "/tokens", wish, error);
    if (token)
        puts(field_text(token, "token"));
    return session_drop(token);
}

bool command_token_revoke(struct session *session, const struct arguments *arguments,
                          struct error *error)
{
    struct buffer query = {0};
    session_add_parameter(&query, "project", arguments->project);
    struct call *call =
        session_new_call(session, "DELETE", "tokens", arguments->operands[0], "", &query);
    return session_drop(session_run(session, call, error));
}

bool command_project_list(struct session *session, const struct arguments *arguments,
                          struct error *error)
{
    (void)arguments;
    return print_list(session, "projects",
                      (const char *[]){"name", "bytes", "max_bytes", "max_queued", "keep_days",
                                       "keep_jobs", "share", NULL},
                      error);
}

/* The server judges the keys and the values. */
static void add_change(json_t *changes, const char *pair)
{
    size_t length = strcspn(pair, "=");
    const char *text = pair[length] ? pair + length + 1 : "";
    json_t *value = strcmp(text, "none") == 0 ? json_null()
                    : strncmp(pair, "max_bytes=", length + 1) == 0
                        ? json_integer(options_size("max_bytes", text))
                        : json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_object_setn_new(changes, pair, length, value) != 0)
        options_refuse("'%s' must be KEY=NUMBER or KEY=none", pair);
}

bool command_project_set(struct session *session, const struct arguments *arguments,
                         struct error *error)
{
    json_t *changes = json_object();
    for (int i = 1; i < arguments->operand_count; i++)
        add_change(changes, arguments->operands[i]);
    struct call *call =
        session_new_call(session, "PATCH", "projects", arguments->operands[0], "", NULL);
    call_send_json(call, changes);
    json_decref(changes);
    return session_drop(session_run(session, call, error));
}

bool command_worker_list(struct session *session, const struct arguments *arguments,
                         struct error *error)
{
    (void)arguments;
    return print_list(session, "workers",
                      (const char *[]){"id", "name", "state", "threads", "speed", "chunks_done",
                                       "chunks_failed", "reason", NULL},
                      error);
}

static bool act_on_worker(struct session *session, const char *id, const char *action,
                          struct error *error)
{
    return session_drop(session_run(
        session, session_new_call(session, "POST", "workers", id, action, NULL), error));
}

bool command_worker_drain(struct session *session, const struct arguments *arguments,
                          struct error *error)
{
    return act_on_worker(session, arguments->operands[0], "/drain", error);
}

bool command_worker_resume(struct session *session, const struct arguments *arguments,
                           struct error *error)
{
    return act_on_worker(session, arguments->operands[0], "/resume", error);
}

static bool fail_to_write(const char *path, struct error *error)
{
    return error_set(error, ERROR_IO, "cannot write %s: %s", path, strerror(errno));
}

static bool fetch_backup(struct session *session, struct spool *spool, struct error *error)
{
    struct call *call = call_new(&session->address, "GET", "/backup");
    /* The server says nothing until it has copied its database. */
    curl_easy_setopt(call->easy, CURLOPT_LOW_SPEED_TIME, BACKUP_SILENCE_SECONDS);
    call_receive_into(call, spool);
    return session_drop(session_run(session, call, error));
}

bool command_backup(struct session *session, const struct arguments *arguments, struct error *error)
{
    const char *path = arguments->output;
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, ERROR_BAD_REQUEST, "-o must name a file, and %s is none", path);
    char *folder = mem_format("%s", path);
    struct spool *spool = spool_new(dirname(folder), error);
    free(folder);
    /* It holds every project's files, and an earlier backup stays until this one is on the disk. */
    bool saved = spool && (fchmod(spool->file, 0600) == 0 || fail_to_write(path, error)) &&
                 fetch_backup(session, spool, error) &&
                 (fsync(spool->file) == 0 || fail_to_write(path, error)) &&
                 spool_close(spool, error) && spool_keep(spool, path, error);
    spool_free(spool);
    return saved;
}
