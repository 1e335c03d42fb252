/* The threads that take each request through its route's steps. */
#pragma once

#include "server/http/listener.h"
#include "server/http/service.h"

/* Takes the listener's socket. */
struct MHD_Daemon *daemon_start(struct service *service, const struct listener *listener,
                                struct error *error);

/* Closes the service, and waits for the threads. It accepts NULL. */
void daemon_stop(struct MHD_Daemon *daemon, struct service *service);
