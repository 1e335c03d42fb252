/* Conditional and partial downloads: ETag, If-None-Match, Range and If-Range. */
#pragma once

#include "server/http/request.h"

/* The part of a body of `size` bytes that a request asks for. */
struct range {
    unsigned status; /* 200, 206 or 304 */
    int64_t first, count, size;
    char tag[DIGEST_LENGTH + 3];
};

/* `sha256` changes whenever the body does. It fails if the range lies outside the body. */
bool range_choose(struct request *request, const char *sha256, int64_t size, struct range *range);

/* Takes `response`, which holds just that part. */
bool range_respond(struct request *request, const struct range *range, const char *content_type,
                   struct MHD_Response *response);
