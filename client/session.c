#include "client/session.h"

#include "common/clock.h"
#include "common/process.h"
#include "common/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define RETRY_MS 250
#define OUTAGE_SECONDS 60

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

struct session *session_new(const char *url, bool allow_private, struct error *error)
{
    struct session *session = mem_alloc(1, sizeof *session);
    session->stop = process_watch_stop_signals();
    session->address.url = url;
    const char *named = getenv(SERVER_VARIABLE);
    bool private = allow_private && !url && !(named && *named);
    if (private ? start_private_farm(session, error)
                : farm_address_complete(&session->address, error)) {
        session->multi = curl_multi_init();
        return session;
    }
    session_free(session);
    return NULL;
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

bool session_check_not_stopped(struct session *session, struct error *error)
{
    struct signalfd_siginfo signal;
    if (read(session->stop, &signal, sizeof signal) < 0)
        return true;
    session->interrupted = true;
    return error_set(error, ERROR_CONFLICT, "interrupted");
}

json_t *session_run(struct session *session, struct call *call, struct error *error)
{
    json_t *answer = NULL;
    curl_multi_add_handle(session->multi, call->easy);
    while (session_check_not_stopped(session, error)) {
        int count;
        curl_multi_perform(session->multi, &count);
        CURLMsg *message = curl_multi_info_read(session->multi, &count);
        if (message) {
            answer = call_finish(call, message->data.result, error);
            break;
        }
        struct curl_waitfd stop = {.fd = session->stop, .events = CURL_WAIT_POLLIN};
        curl_multi_poll(session->multi, &stop, 1, 1000, NULL);
    }
    curl_multi_remove_handle(session->multi, call->easy);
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
    if (error->code != ERROR_UNAVAILABLE || session->server > 0 ||
        clock_steady() > *since + OUTAGE_SECONDS)
        return false;
    poll(&(struct pollfd){.fd = session->stop, .events = POLLIN}, 1, RETRY_MS);
    return session_check_not_stopped(session, error);
}
