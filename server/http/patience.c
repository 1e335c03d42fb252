#include "server/http/patience.h"

#include "common/clock.h"
#include "common/memory.h"
#include "server/limits.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <sys/socket.h>

struct client {
    int socket, timeout_seconds;
    _Atomic double deadline;
    LIST_ENTRY(client) link;
};

struct patience {
    int timeout_seconds;
    pthread_mutex_t lock; /* guards the rest */
    LIST_HEAD(, client) clients;
    int count;
};

struct patience *patience_new(int timeout_seconds)
{
    struct patience *patience = mem_alloc(1, sizeof *patience);
    patience->timeout_seconds = timeout_seconds;
    pthread_mutex_init(&patience->lock, NULL);
    return patience;
}

void patience_free(struct patience *patience)
{
    pthread_mutex_destroy(&patience->lock);
    free(patience);
}

/* The notice of a closing comes while the socket is still open, so no listed one is stale. */
void patience_notify(void *context, struct MHD_Connection *connection, void **client_context,
                     enum MHD_ConnectionNotificationCode code)
{
    struct patience *patience = context;
    struct client *client = *client_context;
    pthread_mutex_lock(&patience->lock);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *client_context = client = mem_alloc(1, sizeof *client);
        client->socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        client->timeout_seconds = patience->timeout_seconds;
        client->deadline = clock_steady() + client->timeout_seconds;
        LIST_INSERT_HEAD(&patience->clients, client, link);
        patience->count++;
    } else {
        LIST_REMOVE(client, link);
        free(client);
        patience->count--;
    }
    pthread_mutex_unlock(&patience->lock);
}

static struct client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void patience_start(struct MHD_Connection *connection)
{
    struct client *client = client_of(connection);
    client->deadline = clock_steady() + client->timeout_seconds;
}

void patience_extend(struct MHD_Connection *connection, size_t bytes)
{
    struct client *client = client_of(connection);
    client->deadline = fmin(client->deadline + (double)bytes / MIN_BODY_RATE,
                            clock_steady() + client->timeout_seconds);
}

void patience_stop(struct MHD_Connection *connection)
{
    client_of(connection)->deadline = INFINITY;
}

void patience_enforce(struct patience *patience)
{
    double now = clock_steady();
    pthread_mutex_lock(&patience->lock);
    for (struct client *client = LIST_FIRST(&patience->clients); client;
         client = LIST_NEXT(client, link))
        if (now > client->deadline)
            shutdown(client->socket, SHUT_RDWR);
    pthread_mutex_unlock(&patience->lock);
}

int patience_count_connections(struct patience *patience)
{
    pthread_mutex_lock(&patience->lock);
    int count = patience->count;
    pthread_mutex_unlock(&patience->lock);
    return count;
}
