#include "client/session.h"

#include "common/clock.h"
#include "common/process.h"
#include "common/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#define RETRY_MS 250
#define OUTAGE_SECONDS 60
/* For a farm that has never answered, and whose address may just be wrong. */
#define FIRST_CONTACT_SECONDS 2
/* For each answer after an interruption. CI systems kill a job soon after they ask it to end. */
#define GRACE_SECONDS 5

static bool read_announcement(struct session *session, FILE *output, struct error *error)
{
    size_t capacity = 0;
    char *token = getline(&session->announcement, &capacity, output) > 0
                      ? strstr(session->announcement, LISTENING_TOKEN)
                      : NULL;
    if (!token)
        return error_set(error, ERROR_UNAVAILABLE, "the private farm did not start");
    *token = '\0';
    token += strlen(LISTENING_TOKEN);
    token[strcspn(token, "\n")] = '\0';
    session->address = (struct farm_address){
        .url = session->announcement + strlen(LISTENING_PREFIX), .token = token};
    return true;
}

static bool start_private_farm(struct session *session, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, ERROR_IO, "cannot make a pipe: %s", strerror(errno));
    const char *arguments[] = {"bakefarm-server", "--temporary", "--listen", "127.0.0.1:0", NULL};
    session->server = process_start(
        &(struct process_options){arguments, .output = ends[1], .death_signal = SIGTERM}, error);
    close(ends[1]);
    /* This takes a while, and so does the server's start. */
    curl_global_init(CURL_GLOBAL_DEFAULT);
    FILE *output = fdopen(ends[0], "r");
    bool started = session->server > 0 && read_announcement(session, output, error);
    fclose(output);
    return started;
}

struct session *session_new(const char *url, bool allow_private, double timeout_seconds)
{
    struct session *session = mem_alloc(1, sizeof *session);
    session->stop = process_watch_stop_signals();
    session->deadline = timeout_seconds ? clock_steady() + timeout_seconds : INFINITY;
    session->address.url = url;
    const char *named = getenv(SERVER_VARIABLE);
    session->is_private = allow_private && !url && !(named && *named);
    return session;
}

bool session_join(struct session *session, struct error *error)
{
    if (!session->multi && (session->is_private ? start_private_farm(session, error)
                                                : farm_address_complete(&session->address, error)))
        session->multi = curl_multi_init();
    return session->multi;
}

void session_free(struct session *session)
{
    if (!session)
        return;
    curl_multi_cleanup(session->multi);
    if (session->server > 0) {
        kill(session->server, SIGTERM);
        process_wait(session->server);
    }
    close(session->stop);
    free(session->announcement);
    free(session);
}

bool session_check_going(const struct session *session, struct error *error)
{
    return !session->interrupted ||
           error_set(error, ERROR_CONFLICT, "%s", session->timed_out ? "timed out" : "interrupted");
}

bool session_check_not_stopped(struct session *session, struct error *error)
{
    bool signalled = process_take_signal(session->stop);
    if (!signalled && clock_steady() < session->deadline)
        return true;
    if (session->interrupted) {
        session->deadline = 0;
        return error_set(error, ERROR_UNAVAILABLE, "there was no time to reach the farm");
    }
    session->interrupted = true;
    session->timed_out = !signalled;
    session->deadline = clock_steady() + GRACE_SECONDS;
    return session_check_going(session, error);
}

/* Then the farm may have made a job, and only its answer tells which to cancel. */
static bool has_sent_form(const struct call *call)
{
    curl_off_t sent = 0, size = -1;
    curl_easy_getinfo(call->easy, CURLINFO_SIZE_UPLOAD_T, &sent);
    curl_easy_getinfo(call->easy, CURLINFO_CONTENT_LENGTH_UPLOAD_T, &size);
    return call->form && size > 0 && sent >= size;
}

static json_t *perform(struct session *session, struct call *call, struct error *error)
{
    json_t *answer = NULL;
    curl_multi_add_handle(session->multi, call->easy);
    while (session_check_not_stopped(session, error) ||
           (session->deadline && has_sent_form(call))) {
        int count;
        curl_multi_perform(session->multi, &count);
        CURLMsg *message = curl_multi_info_read(session->multi, &count);
        if (message) {
            answer = call_finish(call, message->data.result, error);
            break;
        }
        struct curl_waitfd stop = {.fd = session->stop, .events = CURL_WAIT_POLLIN};
        double seconds = fmin(fmax(session->deadline - clock_steady(), 0), 1);
        curl_multi_poll(session->multi, &stop, 1, (int)ceil(1000 * seconds), NULL);
    }
    curl_multi_remove_handle(session->multi, call->easy);
    session->answered |= answer != NULL;
    if (answer && session->interrupted)
        session->deadline = clock_steady() + GRACE_SECONDS;
    return answer;
}

json_t *session_run(struct session *session, struct call *call, struct error *error)
{
    json_t *answer = perform(session, call, error);
    call_free(call);
    return answer;
}

json_t *session_insist(struct session *session, struct call *call, struct error *error)
{
    json_t *answer;
    double outage_since = 0;
    while (!(answer = perform(session, call, error)) &&
           session_wait_to_retry(session, &outage_since, error))
        buffer_clear(&call->answer);
    call_free(call);
    return answer;
}

void session_add_parameter(struct buffer *query, const char *key, const char *value)
{
    if (!value)
        return;
    char *escaped = curl_easy_escape(NULL, value, 0);
    buffer_print(query, "%c%s=%s", buffer_size(query) ? '&' : '?', key, escaped);
    curl_free(escaped);
}

struct call *session_new_call(struct session *session, const char *method, const char *collection,
                              const char *id, const char *rest, struct buffer *query)
{
    struct buffer none = {0};
    query = query ? query : &none;
    buffer_add(query, "", 1);
    char *escaped = curl_easy_escape(NULL, id ? id : "", 0);
    struct call *call = call_new(&session->address, method, "/%s%s%s%s%s", collection,
                                 id ? "/" : "", escaped, rest, query->bytes.items);
    curl_free(escaped);
    buffer_clear(query);
    return call;
}

json_t *session_call_job(struct session *session, const char *method, const char *id,
                         const char *rest, struct error *error)
{
    return session_run(session, session_new_call(session, method, "jobs", id, rest, NULL), error);
}

json_t *session_get_job(struct session *session, const char *id, const char *rest,
                        struct error *error)
{
    return session_insist(session, session_new_call(session, "GET", "jobs", id, rest, NULL), error);
}

json_t *session_send_json(struct session *session, const char *method, const char *path,
                          json_t *body, struct error *error)
{
    struct call *call = call_new(&session->address, method, "%s", path);
    call_send_json(call, body);
    json_decref(body);
    return session_run(session, call, error);
}

bool session_drop(json_t *answer)
{
    json_decref(answer);
    return answer;
}

bool session_wait_to_retry(struct session *session, double *since, struct error *error)
{
    if (!*since)
        *since = clock_steady();
    if (error->code != ERROR_UNAVAILABLE || session->is_private || !session->deadline ||
        clock_steady() > *since + (session->answered ? OUTAGE_SECONDS : FIRST_CONTACT_SECONDS))
        return false;
    poll(&(struct pollfd){.fd = session->stop, .events = POLLIN}, 1, RETRY_MS);
    return session_check_not_stopped(session, error);
}
