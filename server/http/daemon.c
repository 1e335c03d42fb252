#include "server/http/daemon.h"

#include "server/http/patience.h"
#include "server/http/routes.h"
#include "server/limits.h"
#include "server/log.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/resource.h>

/* Handlers hash and sync files, so a few threads keep one upload from holding up the rest. */
#define THREADS 4
#define CONNECTION_MEMORY (32 * 1024)
/* Most clients read no answer until they have sent their whole body, so that of a refused request
 * is read and dropped, up to this size. */
#define MAX_DROPPED_BYTES (256 << 20)
#define MAX_PEM_BYTES (1 << 20)
/* With the headers, these fit in a connection's memory. */
#define MAX_QUERY_ARGUMENTS 100
#define MAX_QUERY_BYTES (16 * 1024)

/* Requests that change something, and all that fail. What workers do is too much to list, and their
 * paths hold leases. */
static bool is_worth_a_line(const struct request *request)
{
    if (request->status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        return true;
    if (request->farm->data->temporary)
        return false;
    if (request->route && request->route->roles == WORKERS)
        return request->status >= 400 && request->status != MHD_HTTP_CONFLICT;
    return request->status >= 400 ||
           (request->route &&
            (strcmp(request->route->method, "GET") != 0 || request->route->roles == OPERATOR));
}

static void log_request(const struct request *request)
{
    char client[NI_MAXHOST] = "";
    getnameinfo(MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
                    ->client_addr,
                sizeof(struct sockaddr_in6), client, sizeof client, NULL, 0, NI_NUMERICHOST);
    bool known = request->access.token, secret = request->route && request->route->roles == WORKERS;
    log_line("request client=%s project=%s token=%s status=%u %.16s %.256s%s%s", client,
             known ? request->access.project_name : "-", known ? request->access.name : "-",
             request->status, request->method, secret ? request->route->pattern : request->path,
             request->failed ? ": " : "", request->failed ? request->error.message : "");
}

static void add_default_header(struct MHD_Response *response, const char *name, const char *value)
{
    if (!MHD_get_response_header(response, name))
        MHD_add_response_header(response, name, value);
}

static enum MHD_Result send_response(struct request *request)
{
    if (request->failed && request->status < 400)
        request_respond_error(request);
    request->service->answers[request->status / 100]++;
    if (is_worth_a_line(request))
        log_request(request);
    struct MHD_Response *response = request->response;
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    add_default_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    add_default_header(response, "Content-Security-Policy",
                       "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
                       "form-action 'self'; frame-ancestors 'none'");
    return MHD_queue_response(request->connection, request->status, response);
}

/* libmicrohttpd would take a body of any other encoding to last until the connection closes. */
static bool check_framing(struct request *request)
{
    const char *encoding = request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    request->failed = encoding && strcasecmp(encoding, "chunked") != 0;
    return !request->failed ||
           error_set(&request->error, ERROR_BAD_REQUEST, "Transfer-Encoding must be chunked");
}

static enum MHD_Result begin(struct request *request)
{
    patience_start(request->connection);
    if (request->failed || !check_framing(request))
        return send_response(request);
    request->body_allowance = MAX_DROPPED_BYTES;
    request->failed =
        !routes_admit(request) || (request->handler->begin && !request->handler->begin(request));
    /* Answering now spares the body, but closes the connection. */
    if (request->failed && (request_header(request, MHD_HTTP_HEADER_EXPECT) ||
                            request_declared_size(request) > MAX_DROPPED_BYTES))
        return send_response(request);
    return MHD_YES;
}

static enum MHD_Result receive(struct request *request, const char *data, size_t size)
{
    /* No answer can be sent in the middle of a body. */
    if (!request->failed)
        request->failed = request->handler->receive
                              ? !request->handler->receive(request, data, size)
                              : !request_collect(request, data, size, MAX_FIELD_BYTES);
    if (!request->failed)
        patience_extend(request->connection, size);
    request->service->received_bytes += (long long)size;
    request->body_allowance -= (int64_t)size;
    return request->body_allowance >= 0 ? MHD_YES : MHD_NO;
}

/* libmicrohttpd 0.9.75 never answers a request whose query overflows the connection's memory. It
 * calls this with its own buffer before it splits the query, so one that is too large is cut off
 * here, and refused in begin. */
static void *open_request(void *service, char *target, struct MHD_Connection *connection)
{
    struct request *request = mem_alloc(1, sizeof *request);
    request->service = service;
    request->farm = request->service->farm;
    request->connection = request->waiter.connection = connection;
    char *query = target ? strchr(target, '?') : NULL;
    size_t arguments = 0;
    for (const char *at = query; at; at = strchr(at + 1, '&'))
        arguments++;
    if (query && (arguments > MAX_QUERY_ARGUMENTS || strlen(query) > (size_t)MAX_QUERY_BYTES)) {
        query[1] = '\0';
        request->failed = true;
        error_format(&request->error, ERROR_BAD_REQUEST,
                     "a query has at most %d arguments and %d bytes", MAX_QUERY_ARGUMENTS,
                     MAX_QUERY_BYTES);
    }
    return request;
}

static enum MHD_Result serve(void *unused, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *data,
                             size_t *size, void **context)
{
    (void)unused, (void)version;
    struct request *request = *context;
    if (!request->method) {
        request->path = path;
        request->method = method;
        return begin(request);
    }
    if (*size) {
        size_t taken = *size;
        *size = 0;
        return receive(request, data, taken);
    }
    patience_stop(connection);
    if (!request->failed)
        request->failed = !routes_readmit(request) || !request->handler->answer(request);
    return request->failed || request->status ? send_response(request) : MHD_YES;
}

static void complete(void *unused, struct MHD_Connection *connection, void **context,
                     enum MHD_RequestTerminationCode code)
{
    (void)unused, (void)code;
    patience_start(connection);
    struct request *request = *context;
    if (!request)
        return;
    if (request->response)
        MHD_destroy_response(request->response);
    if (request->state)
        request->handler->end(request);
    for (size_t i = 0; i < ROUTE_PARAMETERS; i++)
        free(request->parameters[i]);
    buffer_clear(&request->body);
    free(request);
    *context = NULL;
}

/* Leaves half of the descriptors for files. */
static unsigned connection_limit(unsigned wanted)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t needed = 2 * (rlim_t)wanted;
    if (limit.rlim_cur >= needed)
        return wanted;
    limit.rlim_cur = limit.rlim_max < needed ? limit.rlim_max : needed;
    setrlimit(RLIMIT_NOFILE, &limit);
    return (unsigned)limit.rlim_cur / 2;
}

/* `pem` holds the certificate and the key, or two NULLs. */
static struct MHD_Daemon *start(struct service *service, int socket, char *const pem[2])
{
    unsigned connections = connection_limit((unsigned)service->limits.connections);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, socket, NULL},
        {MHD_OPTION_THREAD_POOL_SIZE, THREADS, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, connections, NULL},
        /* One machine cannot shut the rest out, and yet it may be a proxy for nearly all. */
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, connections - connections / 4, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, service->limits.timeout_seconds, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL},
        {pem[0] ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, pem[0]},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, pem[1]},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    return MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | (pem[0] ? MHD_USE_TLS : 0), 0,
        NULL, NULL, serve, NULL, MHD_OPTION_URI_LOG_CALLBACK, open_request, service,
        MHD_OPTION_NOTIFY_COMPLETED, complete, NULL, MHD_OPTION_NOTIFY_CONNECTION, patience_notify,
        service->patience, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

static bool read_pem(const char *path, char **text, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, ERROR_IO, "cannot read %s: %s", path, strerror(errno));
    *text = mem_alloc(MAX_PEM_BYTES + 1, 1);
    bool filled = fread(*text, 1, MAX_PEM_BYTES, file) > 0;
    fclose(file);
    return filled || error_set(error, ERROR_BAD_INPUT, "%s is empty, or no file", path);
}

struct MHD_Daemon *daemon_start(struct service *service, const struct listener *listener,
                                struct error *error)
{
    char *pem[2] = {0};
    bool read = !listener->certificate || (read_pem(listener->certificate, &pem[0], error) &&
                                           read_pem(listener->key, &pem[1], error));
    struct MHD_Daemon *daemon = read ? start(service, listener->socket, pem) : NULL;
    if (read && !daemon && listener->certificate)
        error_format(error, ERROR_BAD_INPUT,
                     "cannot serve TLS: %s must hold a certificate and %s its key, both as PEM "
                     "and with no passphrase",
                     listener->certificate, listener->key);
    else if (read && !daemon)
        error_format(error, ERROR_IO, "cannot start the HTTP server: %s", strerror(errno));
    free(pem[0]);
    free(pem[1]);
    return daemon;
}

void daemon_stop(struct MHD_Daemon *daemon, struct service *service)
{
    /* libmicrohttpd aborts if it stops with a connection suspended. */
    service_close(service);
    if (daemon)
        MHD_stop_daemon(daemon);
}
