#include "server/http/daemon.h"

#include "server/http/routes.h"
#include "server/limits.h"

#include <err.h>
#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Handlers hash and sync files, so a few threads keep one upload from holding up the rest. */
#define THREADS 4
#define CONNECTION_MEMORY (64 * 1024)
/* Most clients read no answer until they have sent their whole body, so that of a refused request
 * is read and dropped, up to this size. */
#define MAX_DROPPED_BYTES (256 << 20)

static int bind_address(const struct addrinfo *address)
{
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

static char *local_url(int listener)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    if (strchr(host, ':'))
        return mem_format("http://[%s]:%s", strcmp(host, "::") == 0 ? "::1" : host, port);
    return mem_format("http://%s:%s", strcmp(host, "0.0.0.0") == 0 ? "127.0.0.1" : host, port);
}

int daemon_listen(const char *address, char **url, struct error *error)
{
    const char *colon = strrchr(address, ':');
    char *end = NULL;
    long port = colon ? strtol(colon + 1, &end, 10) : -1;
    if (port < 0 || port > UINT16_MAX || colon == address || end == colon + 1 || *end) {
        error_format(error, ERROR_BAD_REQUEST, "--listen takes HOST:PORT, not '%s'", address);
        return -1;
    }
    int brackets = address[0] == '[' && colon[-1] == ']';
    char *host = mem_format("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int status = getaddrinfo(host, colon + 1, &hints, &found);
    int listener = status == 0 ? bind_address(found) : -1;
    if (listener < 0)
        error_format(error, ERROR_IO, "cannot listen on %s: %s", address,
                     status ? gai_strerror(status) : strerror(errno));
    else
        *url = local_url(listener);
    if (status == 0)
        freeaddrinfo(found);
    free(host);
    return listener;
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
    if (request->status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        warnx("%s", request->error.message);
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

static enum MHD_Result begin(struct request *request)
{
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
    request->body_allowance -= (int64_t)size;
    return request->body_allowance >= 0 ? MHD_YES : MHD_NO;
}

static enum MHD_Result serve(void *service, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *data,
                             size_t *size, void **context)
{
    (void)version;
    struct request *request = *context;
    if (!request) {
        *context = request = mem_alloc(1, sizeof *request);
        request->service = service;
        request->farm = request->service->farm;
        request->connection = request->waiter.connection = connection;
        request->path = path;
        request->method = method;
        return begin(request);
    }
    if (*size) {
        size_t taken = *size;
        *size = 0;
        return receive(request, data, taken);
    }
    if (!request->failed)
        request->failed = !request->handler->answer(request);
    return request->failed || request->status ? send_response(request) : MHD_YES;
}

static void complete(void *unused, struct MHD_Connection *connection, void **context,
                     enum MHD_RequestTerminationCode code)
{
    (void)unused, (void)connection, (void)code;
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
static unsigned connection_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur < 2 * MAX_CONNECTIONS) {
        limit.rlim_cur =
            limit.rlim_max < 2 * MAX_CONNECTIONS ? limit.rlim_max : 2 * MAX_CONNECTIONS;
        setrlimit(RLIMIT_NOFILE, &limit);
        return (unsigned)limit.rlim_cur / 2;
    }
    return MAX_CONNECTIONS;
}

struct MHD_Daemon *daemon_start(struct service *service, int listener, struct error *error)
{
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener, NULL},
        {MHD_OPTION_THREAD_POOL_SIZE, THREADS, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, connection_limit(), NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_CONNECTION_SECONDS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, serve, service,
        MHD_OPTION_NOTIFY_COMPLETED, complete, NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!daemon)
        error_format(error, ERROR_IO, "cannot start the HTTP server: %s", strerror(errno));
    return daemon;
}

void daemon_stop(struct MHD_Daemon *daemon, struct farm *farm)
{
    /* libmicrohttpd aborts if it stops with a connection suspended. */
    farm_close(farm);
    MHD_stop_daemon(daemon);
}
