#include "client/jobs.h"

#include "client/bake.h"
#include "client/progress.h"
#include "common/field.h"

#include <math.h>

static double percent_of(const json_t *job)
{
    return floor(100 * field_number(json_object_get(job, "progress"), "fraction"));
}

static void print_rows(const json_t *page)
{
    size_t i;
    json_t *job;
    json_array_foreach (json_object_get(page, "jobs"), i, job)
        printf("%-16s  %-9s  %3.0f%%  %.19sZ  %s\n", field_text(job, "id"),
               field_text(job, "state"), percent_of(job), field_text(job, "created_at"),
               field_text(job, "name"));
}

/* A GET of /jobs, or of one job, with the command's filters. */
static struct call *new_call(struct session *session, const struct arguments *arguments,
                             const char *rest, const char *cursor)
{
    struct buffer query = {0};
    session_add_parameter(&query, "search", arguments->search);
    session_add_parameter(&query, "state", arguments->state);
    for (size_t i = 0; i < arguments->labels.count; i++)
        session_add_parameter(&query, "label", arguments->labels.items[i]);
    session_add_parameter(&query, "cursor", cursor);
    return session_new_call(session, "GET", "jobs",
                            arguments->operand_count ? arguments->operands[0] : NULL, rest, &query);
}

bool command_jobs(struct session *session, const struct arguments *arguments,
                  struct outcome *outcome, struct error *error)
{
    json_t *all = json_array();
    json_object_set_new(outcome->report, "jobs", all);
    json_t *page = session_insist(session, new_call(session, arguments, "", NULL), error);
    if (page && !arguments->json)
        printf("%-16s  %-9s  %4s  %-20s  %s\n", "ID", "STATE", "DONE", "CREATED", "NAME");
    while (page) {
        if (arguments->json)
            json_array_extend(all, json_object_get(page, "jobs"));
        else
            print_rows(page);
        const char *next = field_text(page, "next");
        struct call *call = *next ? new_call(session, arguments, "", next) : NULL;
        json_decref(page);
        /* Whoever read the list has stopped, as `head` does. */
        if (!call || fflush(stdout) != 0) {
            call_free(call);
            return true;
        }
        page = session_insist(session, call, error);
    }
    return false;
}

static void print_job(const json_t *job)
{
    const json_t *cause = json_object_get(job, "error"), *timings = json_object_get(job, "timings");
    printf("id: %s\nname: %s\nstate: %s\ncreated: %s\n", field_text(job, "id"),
           field_text(job, "name"), field_text(job, "state"), field_text(job, "created_at"));
    printf("progress: %.0f%% %s\ntime: %.2f s\n", percent_of(job),
           field_text(json_object_get(job, "progress"), "message"),
           field_number(timings, "total_seconds"));
    size_t i;
    const char *key;
    json_t *item;
    if (*field_text(job, "waiting"))
        printf("waiting: %s\n", field_text(job, "waiting"));
    json_object_foreach (json_object_get(job, "labels"), key, item)
        printf("label: %s=%s\n", key, json_string_value(item));
    json_array_foreach (json_object_get(timings, "stages"), i, item)
        printf("stage: %s, %.2f s\n", field_text(item, "name"), field_number(item, "seconds"));
    progress_print_warnings(job, stdout);
    if (json_is_object(cause))
        printf("error: %s\n", field_text(cause, "message"));
    json_array_foreach (json_object_get(job, "artifacts"), i, item)
        printf("artifact: %s, %lld bytes\n", field_text(item, "name"),
               (long long)field_integer(item, "size"));
}

/* The report owns it. */
static const json_t *find_job(struct session *session, const struct arguments *arguments,
                              struct outcome *outcome, struct error *error)
{
    json_t *job = session_insist(session, new_call(session, arguments, "", NULL), error);
    json_object_set_new(outcome->report, "job", job);
    return job;
}

bool command_status(struct session *session, const struct arguments *arguments,
                    struct outcome *outcome, struct error *error)
{
    const json_t *job = find_job(session, arguments, outcome, error);
    if (job && !arguments->json)
        print_job(job);
    return job;
}

static bool print_bytes(void *context, const char *data, size_t size, struct error *error)
{
    return fwrite(data, 1, size, context) == size ||
           error_set(error, ERROR_IO, "cannot write the log");
}

bool command_log(struct session *session, const struct arguments *arguments, struct error *error)
{
    struct call *call = new_call(session, arguments, "/log", NULL);
    call->sink = print_bytes;
    call->sink_context = stdout;
    return session_drop(session_run(session, call, error));
}

bool command_fetch(struct session *session, const struct arguments *arguments,
                   struct outcome *outcome, struct error *error)
{
    const json_t *job = find_job(session, arguments, outcome, error);
    if (arguments->strict)
        progress_print_warnings(job, stderr);
    return job && bake_deliver(session, arguments, job, outcome, error);
}

bool command_cancel(struct session *session, const struct arguments *arguments, struct error *error)
{
    return session_drop(
        session_call_job(session, "POST", arguments->operands[0], "/cancel", error));
}

bool command_pause(struct session *session, const struct arguments *arguments, struct error *error)
{
    return session_drop(session_call_job(session, "POST", arguments->operands[0], "/pause", error));
}

bool command_resume(struct session *session, const struct arguments *arguments, struct error *error)
{
    return session_drop(
        session_call_job(session, "POST", arguments->operands[0], "/resume", error));
}

bool command_retry(struct session *session, const struct arguments *arguments, struct error *error)
{
    return session_drop(session_call_job(session, "POST", arguments->operands[0], "/retry", error));
}

bool command_priority(struct session *session, const struct arguments *arguments,
                      struct error *error)
{
    /* The server judges the number. */
    struct call *call =
        session_new_call(session, "POST", "jobs", arguments->operands[0], "/priority", NULL);
    json_t *body =
        json_pack("{so?}", "priority", json_loads(arguments->operands[1], JSON_DECODE_ANY, NULL));
    call_send_json(call, body);
    json_decref(body);
    return session_drop(session_run(session, call, error));
}

bool command_delete(struct session *session, const struct arguments *arguments, struct error *error)
{
    return session_drop(session_call_job(session, "DELETE", arguments->operands[0], "", error));
}
