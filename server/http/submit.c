/* Submitting a job. */
#include "common/protocol.h"
#include "common/text.h"
#include "server/draft.h"
#include "server/http/routes.h"
#include "server/limits.h"
#include "server/store/jobs.h"
#include "server/store/views.h"

#include <strings.h>

#define PARSER_BYTES (64 * 1024)

struct submission {
    struct MHD_PostProcessor *parser;
    struct form form;
    char *empty_part; /* the current part's key and file name, as long as it has no bytes */
    bool failed;
};

/* An offset of 0 starts a part, but the parser may announce one with no bytes before its first. */
static bool starts_part(struct submission *submission, const char *key, const char *file_name,
                        uint64_t offset, size_t size)
{
    if (offset)
        return false;
    char *part = mem_format("%s\n%s", key ? key : "", file_name ? file_name : "");
    bool starts = !submission->empty_part || strcmp(submission->empty_part, part) != 0;
    free(submission->empty_part);
    submission->empty_part = size ? NULL : mem_format("%s", part);
    free(part);
    return starts;
}

static enum MHD_Result take_piece(void *context, enum MHD_ValueKind kind, const char *key,
                                  const char *file_name, const char *type, const char *encoding,
                                  const char *data, uint64_t offset, size_t size)
{
    (void)kind, (void)type, (void)encoding;
    struct request *request = context;
    struct submission *submission = request->state;
    struct form *form = &submission->form;
    if (!submission->failed && starts_part(submission, key, file_name, offset, size))
        submission->failed = !form_start_part(form, key, file_name, &request->error);
    if (!submission->failed && size)
        submission->failed = !form_add_bytes(form, data, size, &request->error);
    return submission->failed ? MHD_NO : MHD_YES;
}

static const char *idempotency_key(const struct request *request)
{
    return request_header(request, "Idempotency-Key");
}

/* Refuses what would be refused in the end, before its files are sent. */
static bool check_ahead(struct request *request)
{
    struct error *error = &request->error;
    const char *key = idempotency_key(request);
    int64_t size = request_declared_size(request), project = request->access.project;
    if (key && (!*key || strlen(key) > MAX_IDEMPOTENCY_KEY_BYTES || !text_is_clean(key)))
        return error_set(error, ERROR_BAD_REQUEST, "Idempotency-Key must be 1 to %d bytes of text",
                         MAX_IDEMPOTENCY_KEY_BYTES);
    if (!form_check_size(size, request->service->limits.upload_bytes, error))
        return false;
    struct db *db = farm_begin(request->farm, false);
    bool fits =
        store_find_job_by_key(db, project, key) || (draft_check_room(db, project, size, error) &&
                                                    blobs_check_room(request->farm, size, error));
    return farm_end(request->farm, fits, error);
}

static bool begin(struct request *request)
{
    static const char multipart[] = MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA;
    if (!check_ahead(request))
        return false;
    struct submission *submission = request->state = mem_alloc(1, sizeof *submission);
    form_start(&submission->form, request->farm, request->service->limits.upload_bytes);
    request->body_allowance += submission->form.max_bytes;
    const char *type = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (type && strncasecmp(type, multipart, strlen(multipart)) == 0)
        submission->parser =
            MHD_create_post_processor(request->connection, PARSER_BYTES, take_piece, request);
    return submission->parser ||
           error_set(&request->error, ERROR_BAD_REQUEST,
                     "Content-Type must be %s with a boundary, as from curl -F", multipart);
}

static bool judge_parser(struct request *request, enum MHD_Result result)
{
    const struct submission *submission = request->state;
    return !submission->failed &&
           (result == MHD_YES ||
            error_set(&request->error, ERROR_BAD_REQUEST, "the form is malformed or cut off"));
}

static bool receive(struct request *request, const char *data, size_t size)
{
    struct submission *submission = request->state;
    return judge_parser(request, MHD_post_process(submission->parser, data, size));
}

static bool add_job(struct request *request, struct form *form)
{
    struct farm *farm = request->farm;
    struct db *db = farm_begin(farm, true);
    bool replayed;
    int64_t job = draft_add_job(farm, form, &request->access, idempotency_key(request), &replayed,
                                &request->error);
    json_t *view = store_view_job(db, job);
    if (view)
        farm_offer_work(farm, NULL);
    /* It is relative, because only a proxy knows under which path it has put the server. */
    char *location = mem_format("jobs/%s", field_text(view, "id"));
    bool added = request_end_with(request, MHD_HTTP_CREATED, view);
    if (added)
        MHD_add_response_header(request->response, MHD_HTTP_HEADER_LOCATION, location);
    if (added && replayed)
        MHD_add_response_header(request->response, "Idempotent-Replayed", "true");
    free(location);
    return added;
}

static bool answer(struct request *request)
{
    struct submission *submission = request->state;
    enum MHD_Result parsed = MHD_destroy_post_processor(submission->parser);
    submission->parser = NULL;
    return judge_parser(request, parsed) && form_end_part(&submission->form, &request->error) &&
           blobs_sync(request->farm, &submission->form.files, &request->error) &&
           add_job(request, &submission->form);
}

static void end(struct request *request)
{
    struct submission *submission = request->state;
    if (submission->parser)
        MHD_destroy_post_processor(submission->parser);
    form_clear(&submission->form);
    free(submission->empty_part);
    free(submission);
}

const struct handler submit_handler = {begin, receive, answer, end};
