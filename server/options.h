/* The server's command line. */
#pragma once

#include "server/limits.h"

/* Texts are borrowed from main. */
struct options {
    const char *data, *listen, *restore;
    const char *certificate, *key;
    bool temporary;
    int workers, lease_seconds;
    int64_t cache_bytes; /* -1 for the default */
    struct limits limits;
};

/* Ends the process if the line is wrong, or asks for help. */
struct options server_options(int count, char **arguments);
