/* Deadlines for slow clients. libmicrohttpd closes only a silent connection, so a byte now and then
 * would hold one for ever. Here a request's headers must come within the timeout, and its body at
 * MIN_BODY_RATE. */
#pragma once

#include <microhttpd.h>

struct patience;

struct patience *patience_new(int timeout_seconds);
void patience_free(struct patience *patience);

/* For MHD_OPTION_NOTIFY_CONNECTION, with a struct patience. */
void patience_notify(void *patience, struct MHD_Connection *connection, void **context,
                     enum MHD_ConnectionNotificationCode code);

/* These three are for the connection's own thread: the server starts to wait for headers or a body,
 * gets a piece of the body, and has all that it waited for. */
void patience_start(struct MHD_Connection *connection);
void patience_extend(struct MHD_Connection *connection, size_t bytes);
void patience_stop(struct MHD_Connection *connection);

/* Cuts the connections that are overdue. */
void patience_enforce(struct patience *patience);

int patience_count_connections(struct patience *patience);
