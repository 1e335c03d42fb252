/* One request to a farm's API. The caller runs `easy` in a libcurl multi handle. */
#pragma once

#include "common/buffer.h"
#include "common/spool.h"

#include <curl/curl.h>
#include <jansson.h>

struct farm_address {
    const char *url, *token;
    const char *ca; /* a PEM file of the only authorities to trust, or NULL for the system's */
};

/* Takes a piece of a successful answer's body. Returning false ends the call with `error`. */
typedef bool call_sink(void *context, const char *data, size_t size, struct error *error);

struct call {
    CURL *easy;
    const char *server;
    struct curl_slist *headers;
    curl_mime *form;
    struct buffer answer; /* unless the sink takes it */
    call_sink *sink;
    void *sink_context;
    bool sink_failed;
    struct error sink_error;
    char detail[CURL_ERROR_SIZE];
};

/* Fills in what `address` lacks from the environment, and checks it. */
bool farm_address_complete(struct farm_address *address, struct error *error);

/* The formatted path follows /api/v1. `address` must outlive the call. */
struct call *call_new(const struct farm_address *address, const char *method, const char *format,
                      ...) __attribute__((format(printf, 3, 4)));
void call_free(struct call *call);

void call_add_header(struct call *call, const char *header);
void call_send_json(struct call *call, const json_t *body);
/* Takes the form. */
void call_send_form(struct call *call, curl_mime *form);
/* If the spool has bytes already, it asks for the rest. */
void call_receive_into(struct call *call, struct spool *spool);

/* Judges the finished transfer. Returns the answer's JSON, which is an empty object if there was
 * none; or NULL with the server's error, or ERROR_UNAVAILABLE if it could not be reached. */
json_t *call_finish(struct call *call, CURLcode code, struct error *error);
