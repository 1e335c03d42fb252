/* One HTTP request, and what a route does with it. A request stays on one thread. */
#pragma once

#include "common/buffer.h"
#include "server/http/service.h"
#include "server/store/owners.h"

struct request;
struct route;

/* A step that fails has filled request->error, which becomes the answer. */
struct handler {
    /* Optional. Sees the headers, and may set request->state. */
    bool (*begin)(struct request *request);
    /* Optional. Takes a piece of the body; without it, the body collects in request->body. */
    bool (*receive)(struct request *request, const char *data, size_t size);
    /* Responds; or suspends the request with farm_wait, and runs again when it is resumed. */
    bool (*answer)(struct request *request);
    /* Optional. Frees request->state, if that is set, however the request ended. */
    void (*end)(struct request *request);
};

#define ROUTE_PARAMETERS 2

struct request {
    struct service *service;
    struct farm *farm; /* the service's */
    struct MHD_Connection *connection;
    const struct route *route; /* NULL for the dashboard's files */
    const struct handler *handler;
    const char *method, *path;
    char *parameters[ROUTE_PARAMETERS]; /* what each {name} of the route's pattern matched */
    struct access access;
    long long revocations; /* the service's, when its token was last checked */
    struct buffer body;
    int64_t body_allowance; /* bytes after which the connection is dropped */
    void *state;
    struct waiter waiter;

    bool failed;
    struct error error;
    unsigned status;
    struct MHD_Response *response;
};

/* Lets the thread's other requests have a turn. A handler's answer or a content reader that calls
 * it and gives nothing then runs again. */
void connection_yield(struct MHD_Connection *connection);

/* NULL if absent. */
const char *request_header(const struct request *request, const char *name);
const char *request_query(const struct request *request, const char *name);

/* The body's length as declared, or 0. */
int64_t request_declared_size(const struct request *request);

/* Reads a number from the query into `*value`, if it is there. */
bool request_number(struct request *request, const char *name, double min, double max,
                    double *value);

/* A new object of the query's labels, or NULL. */
json_t *request_labels(struct request *request);

/* Adds to request->body, unless that would pass `limit` bytes. */
bool request_collect(struct request *request, const char *data, size_t size, size_t limit);

/* Parses request->body into a new object. */
json_t *request_json(struct request *request);

/* The job that the first parameter names, or 0. For a request that only reads, "latest" is the
 * newest success with the query's labels. Call it within a transaction. */
int64_t request_find_job(struct request *request);

/* These set the answer, and return true. They take `response` and `body`. */
bool request_respond(struct request *request, unsigned status, const char *content_type,
                     struct MHD_Response *response);
bool request_respond_json(struct request *request, unsigned status, json_t *body);
bool request_respond_text(struct request *request, const char *content_type, struct buffer *body);
bool request_respond_events(struct request *request, MHD_ContentReaderCallback read, void *stream,
                            MHD_ContentReaderFreeCallback free_stream);
bool request_respond_empty(struct request *request);
bool request_respond_error(struct request *request);

/* Ends the transaction, and answers with `body`, which it takes. A NULL body means that
 * request->error is set, and nothing is committed. */
bool request_end_with(struct request *request, unsigned status, json_t *body);

/* The caller has checked who owns the blob. It heeds Range and If-None-Match, and fails if the
 * file cannot be read. */
bool request_respond_blob(struct request *request, const char *sha256, const char *content_type);

/* JSON for people: 0.1 prints as 0.1. */
#define JSON_READABLE (JSON_COMPACT | JSON_REAL_PRECISION(15))
