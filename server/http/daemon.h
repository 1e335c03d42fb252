/* The listening socket, and the threads that take each request through its route's steps. */
#pragma once

#include "server/http/service.h"

/* Binds HOST:PORT, where port 0 is any free one. Returns the socket, or -1. The caller frees
 * `*url`, at which this machine reaches it. */
int daemon_listen(const char *address, char **url, struct error *error);

/* Takes the socket. */
struct MHD_Daemon *daemon_start(struct service *service, int listener, struct error *error);

/* Closes the farm, and waits for the threads. */
void daemon_stop(struct MHD_Daemon *daemon, struct farm *farm);
