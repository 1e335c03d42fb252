#include "server/http/listener.h"

#include "common/memory.h"

#include <errno.h>
#include <netdb.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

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

static char *local_url(const struct listener *listener)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener->socket, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    const char *scheme = listener->certificate ? "https" : "http";
    if (strchr(host, ':'))
        return mem_format("%s://[%s]:%s", scheme, strcmp(host, "::") == 0 ? "::1" : host, port);
    return mem_format("%s://%s:%s", scheme, strcmp(host, "0.0.0.0") == 0 ? "127.0.0.1" : host,
                      port);
}

bool listener_bind(struct listener *listener, const char *address, struct error *error)
{
    const char *colon = strrchr(address, ':');
    char *end = NULL;
    long port = colon ? strtol(colon + 1, &end, 10) : -1;
    if (port < 0 || port > UINT16_MAX || colon == address || end == colon + 1 || *end)
        return error_set(error, ERROR_BAD_REQUEST, "--listen takes HOST:PORT, not '%s'", address);
    int brackets = address[0] == '[' && colon[-1] == ']';
    char *host = mem_format("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int status = getaddrinfo(host, colon + 1, &hints, &found);
    listener->socket = status == 0 ? bind_address(found) : -1;
    if (listener->socket < 0)
        error_format(error, ERROR_IO, "cannot listen on %s: %s", address,
                     status ? gai_strerror(status) : strerror(errno));
    else
        listener->url = local_url(listener);
    if (status == 0)
        freeaddrinfo(found);
    free(host);
    return listener->socket >= 0;
}
