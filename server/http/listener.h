/* A listening socket. */
#pragma once

#include "common/error.h"

struct listener {
    int socket;
    char *url;                     /* at which this machine reaches it; the caller frees it */
    const char *certificate, *key; /* paths of PEM files; NULL for plain HTTP */
};

/* Binds HOST:PORT, where port 0 is any free one, and sets the socket and the URL. */
bool listener_bind(struct listener *listener, const char *address, struct error *error);
