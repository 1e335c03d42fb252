/* An archive that is made as the client reads it. Its entries have no time, so equal files give
 * equal bytes. Most are compressed already, so they are stored as they are. */
#pragma once

#include "server/http/request.h"

struct pack_entry {
    const char *name; /* NULL after the last; valid until the next is asked for */
    int64_t size;
    int file; /* which the pack closes */
};

struct pack_source {
    bool (*next)(void *context, struct pack_entry *entry); /* false breaks the download off */
    void (*free)(void *context);
    void *context;
};

/* Each takes the source. The zip is of `count` bytes, from `first` on. */
struct MHD_Response *pack_zip(const struct request *request, struct pack_source source,
                              int64_t first, int64_t count);
struct MHD_Response *pack_tar(const struct request *request, struct pack_source source);

/* The size of the zip of `files`, an array of {name, size}. It reads none of them. */
int64_t pack_measure_zip(const json_t *files);
