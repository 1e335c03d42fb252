#include "server/http/request.h"

#include "common/text.h"
#include "server/blobs.h"
#include "server/http/range.h"
#include "server/http/routes.h"
#include "server/labels.h"
#include "server/store/jobs.h"
#include "server/store/views.h"

#include <string.h>
#include <unistd.h>

#define EVENT_PIECE_BYTES 4096

void connection_yield(struct MHD_Connection *connection)
{
    MHD_suspend_connection(connection);
    MHD_resume_connection(connection);
}

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_query(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

int64_t request_declared_size(const struct request *request)
{
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? strtoll(length, NULL, 10) : 0;
}

bool request_number(struct request *request, const char *name, double min, double max,
                    double *value)
{
    const char *text = request_query(request, name);
    if (!text)
        return true;
    char *end;
    *value = strtod(text, &end);
    return (end != text && !*end && *value >= min && *value <= max) ||
           error_set(&request->error, ERROR_BAD_REQUEST,
                     "%s must be a number from %.0f to %.0f, not \"%s\"", name, min, max, text);
}

struct label_search {
    json_t *labels;
    struct error *error;
};

static enum MHD_Result take_label(void *context, enum MHD_ValueKind kind, const char *key,
                                  const char *value)
{
    (void)kind;
    struct label_search *search = context;
    if (strcmp(key, "label") != 0 || labels_add(search->labels, value ? value : "", search->error))
        return MHD_YES;
    json_decref(search->labels);
    search->labels = NULL;
    return MHD_NO;
}

json_t *request_labels(struct request *request)
{
    struct label_search search = {json_object(), &request->error};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, take_label, &search);
    return search.labels;
}

bool request_collect(struct request *request, const char *data, size_t size, size_t limit)
{
    if (request->body.bytes.count + size > limit)
        return error_set(&request->error, ERROR_TOO_LARGE, "the body is over %zu bytes", limit);
    buffer_add(&request->body, data, size);
    return true;
}

json_t *request_json(struct request *request)
{
    json_t *body = text_parse_json(request->body.bytes.items, request->body.bytes.count, "the body",
                                   ERROR_BAD_REQUEST, &request->error);
    if (!body || json_is_object(body))
        return body;
    error_format(&request->error, ERROR_BAD_REQUEST, "the body must be a JSON object");
    json_decref(body);
    return NULL;
}

static int64_t find_latest_job(struct request *request)
{
    json_t *labels = request_labels(request);
    if (!labels)
        return 0;
    struct job_filter filter = {request->access.project, .states = "succeeded", .labels = labels};
    json_t *numbers = store_search_jobs(request->farm->db, &filter, INT64_MAX, 1);
    int64_t job = json_integer_value(json_array_get(numbers, 0));
    if (!job)
        error_format(&request->error, ERROR_NOT_FOUND, "no job%s has succeeded",
                     json_object_size(labels) ? " with these labels" : "");
    json_decref(numbers);
    json_decref(labels);
    return job;
}

int64_t request_find_job(struct request *request)
{
    if (strcmp(request->parameters[0], "latest") == 0 && strcmp(request->route->method, "GET") == 0)
        return find_latest_job(request);
    return store_find_job(request->farm->db, request->access.project, request->parameters[0],
                          &request->error);
}

bool request_respond(struct request *request, unsigned status, const char *content_type,
                     struct MHD_Response *response)
{
    if (request->response)
        MHD_destroy_response(request->response);
    request->status = status;
    request->response = response;
    if (content_type)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    return true;
}

static bool respond_dump(struct request *request, unsigned status, const char *content_type,
                         json_t *body)
{
    char *text = json_dumps(body, JSON_READABLE);
    json_decref(body);
    size_t size = text ? strlen(text) : 0;
    if (text)
        text[size++] = '\n';
    return request_respond(request, status, content_type,
                           MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE));
}

bool request_respond_json(struct request *request, unsigned status, json_t *body)
{
    return respond_dump(request, status, "application/json", body);
}

bool request_end_with(struct request *request, unsigned status, json_t *body)
{
    if (farm_end(request->farm, body, &request->error))
        return request_respond_json(request, status, body);
    json_decref(body);
    return false;
}

bool request_respond_text(struct request *request, const char *content_type, struct buffer *body)
{
    return request_respond(request, MHD_HTTP_OK, content_type,
                           MHD_create_response_from_buffer(body->bytes.count, body->bytes.items,
                                                           MHD_RESPMEM_MUST_FREE));
}

bool request_respond_events(struct request *request, MHD_ContentReaderCallback read, void *stream,
                            MHD_ContentReaderFreeCallback free_stream)
{
    request_respond(request, MHD_HTTP_OK, "text/event-stream",
                    MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, EVENT_PIECE_BYTES, read,
                                                      stream, free_stream));
    /* Tells nginx to pass each event on at once. */
    MHD_add_response_header(request->response, "X-Accel-Buffering", "no");
    return true;
}

bool request_respond_empty(struct request *request)
{
    return request_respond(request, MHD_HTTP_NO_CONTENT, NULL,
                           MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
}

bool request_respond_error(struct request *request)
{
    const struct error *error = &request->error;
    int status = error_http_status(error->code);
    respond_dump(request, (unsigned)status, "application/problem+json",
                 json_pack("{ss si ss ss}", "title", MHD_get_reason_phrase_for((unsigned)status),
                           "status", status, "code", error_name(error->code), "detail",
                           error->message));
    if (error->code == ERROR_UNAUTHORIZED)
        MHD_add_response_header(request->response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    return true;
}

bool request_respond_blob(struct request *request, const char *sha256, const char *content_type)
{
    int64_t size;
    int file = blobs_open(request->farm, sha256, &size, &request->error);
    struct range range;
    if (file >= 0 && range_choose(request, sha256, size, &range))
        return range_respond(request, &range, content_type,
                             MHD_create_response_from_fd_at_offset64((uint64_t)range.count, file,
                                                                     (uint64_t)range.first));
    if (file >= 0)
        close(file);
    return false;
}
