#include "common/call.h"

#include "common/protocol.h"

#include <ctype.h>
#include <stdarg.h>

#define MAX_ANSWER_BYTES (256 << 20)
/* Polls and event streams all say something well within this. */
#define SILENCE_SECONDS 90L

bool farm_address_complete(struct farm_address *address, struct error *error)
{
    if (!address->url)
        address->url = getenv(SERVER_VARIABLE);
    if (!address->token)
        address->token = getenv(TOKEN_VARIABLE);
    const char *ca = getenv(CA_VARIABLE);
    address->ca = ca && *ca ? ca : NULL;
    if (!address->url || !*address->url)
        return error_set(error, ERROR_BAD_REQUEST,
                         "name the farm with --server URL or " SERVER_VARIABLE);
    if (!address->token || !*address->token)
        return error_set(error, ERROR_UNAUTHORIZED,
                         "set " TOKEN_VARIABLE " to a token, such as the server's admin.token");
    for (const char *at = address->token; *at; at++)
        if (!isgraph((unsigned char)*at))
            return error_set(error, ERROR_UNAUTHORIZED,
                             TOKEN_VARIABLE " holds a space, a line end or another stray byte");
    return true;
}

static long status_of(const struct call *call)
{
    long status = 0;
    curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct call *call = context;
    if (call->sink && status_of(call) / 100 == 2) {
        call->sink_failed = !call->sink(call->sink_context, data, size, &call->sink_error);
        return call->sink_failed ? 0 : size;
    }
    if (buffer_size(&call->answer) + size > MAX_ANSWER_BYTES)
        return 0;
    buffer_add(&call->answer, data, size);
    return size;
}

/* A proxy from the environment cannot reach this machine's loopback, and must not see its token. */
static bool is_loopback(const char *url)
{
    CURLU *parts = curl_url();
    char *host = NULL;
    curl_url_set(parts, CURLUPART_URL, url, CURLU_GUESS_SCHEME);
    curl_url_get(parts, CURLUPART_HOST, &host, 0);
    bool loopback = host && (strcmp(host, "127.0.0.1") == 0 || strcmp(host, "[::1]") == 0 ||
                             strcmp(host, "localhost") == 0);
    curl_free(host);
    curl_url_cleanup(parts);
    return loopback;
}

static void set_url(struct call *call, const char *path)
{
    size_t length = strlen(call->server);
    while (length && call->server[length - 1] == '/')
        length--;
    char *url = mem_format("%.*s" API_PREFIX "%s", (int)length, call->server, path);
    curl_easy_setopt(call->easy, CURLOPT_URL, url);
    if (is_loopback(url))
        curl_easy_setopt(call->easy, CURLOPT_PROXY, "");
    free(url);
}

struct call *call_new(const struct farm_address *address, const char *method, const char *format,
                      ...)
{
    char path[32 * 1024]; /* a server takes no longer one */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    struct call *call = mem_alloc(1, sizeof *call);
    CURL *easy = call->easy = curl_easy_init();
    call->server = address->url;
    set_url(call, path);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->detail);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 10L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, SILENCE_SECONDS);
    if (address->ca) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, address->ca);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    char *authorization = mem_format("Authorization: Bearer %s", address->token);
    call_add_header(call, authorization);
    free(authorization);
    /* Asking leave to send a body would cost a round trip. */
    call_add_header(call, "Expect:");
    return call;
}

void call_free(struct call *call)
{
    if (!call)
        return;
    curl_easy_cleanup(call->easy);
    curl_mime_free(call->form);
    curl_slist_free_all(call->headers);
    buffer_clear(&call->answer);
    free(call);
}

void call_add_header(struct call *call, const char *header)
{
    call->headers = curl_slist_append(call->headers, header);
    curl_easy_setopt(call->easy, CURLOPT_HTTPHEADER, call->headers);
}

void call_send_json(struct call *call, const json_t *body)
{
    char *text = json_dumps(body, JSON_COMPACT);
    curl_easy_setopt(call->easy, CURLOPT_COPYPOSTFIELDS, text);
    call_add_header(call, "Content-Type: application/json");
    free(text);
}

void call_send_form(struct call *call, curl_mime *form)
{
    call->form = form;
    curl_easy_setopt(call->easy, CURLOPT_MIMEPOST, form);
}

static bool write_to_spool(void *spool, const char *data, size_t size, struct error *error)
{
    return spool_write(spool, data, size, error);
}

void call_receive_into(struct call *call, struct spool *spool)
{
    call->sink = write_to_spool;
    call->sink_context = spool;
    curl_easy_setopt(call->easy, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)spool->size);
    curl_easy_setopt(call->easy, CURLOPT_BUFFERSIZE, 256L * 1024);
}

json_t *call_finish(struct call *call, CURLcode code, struct error *error)
{
    long status = status_of(call);
    size_t size = buffer_size(&call->answer);
    json_t *answer = size ? json_loadb(call->answer.bytes.items, size, 0, NULL) : json_object();
    if (call->sink_failed)
        *error = call->sink_error;
    else if (status >= 400 && *field_text(answer, "code"))
        error_format(error, error_from_name(field_text(answer, "code")), "%s",
                     field_text(answer, "detail"));
    else if (code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL)
        error_format(error, ERROR_BAD_REQUEST, "%s is not an HTTP URL", call->server);
    else if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        error_format(error, ERROR_FORBIDDEN,
                     "cannot trust the farm at %s: %s. " CA_VARIABLE
                     " names the file of its authority's certificate",
                     call->server, call->detail);
    else if (status == 413)
        error_format(error, ERROR_TOO_LARGE, "a proxy in front of %s refuses a body of this size",
                     call->server);
    else if (code != CURLE_OK)
        error_format(error, ERROR_UNAVAILABLE, "cannot reach the farm at %s: %s", call->server,
                     *call->detail ? call->detail : curl_easy_strerror(code));
    else if (status / 100 != 2 || !json_is_object(answer))
        error_format(error, status >= 500 ? ERROR_UNAVAILABLE : ERROR_BAD_REQUEST,
                     "%s does not answer as a farm does (HTTP status %ld)", call->server, status);
    else
        return answer;
    json_decref(answer);
    return NULL;
}
