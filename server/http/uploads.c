/* Sending files ahead of a job, in as many requests as it takes. */
#include "common/field.h"
#include "server/blobs.h"
#include "server/form.h"
#include "server/http/routes.h"
#include "server/intake.h"

/* The longest question lists as many files as a form can hold. */
#define MAX_QUESTION_BYTES ((size_t)MAX_FORM_PARTS * 256)

struct piece {
    struct upload_name name;
    struct partial *partial;
    int64_t offset;
};

static bool check_hash(const char *sha256, struct error *error)
{
    return digest_is_valid(sha256) ||
           error_set(error, ERROR_BAD_REQUEST,
                     "sha256 must be 64 hexadecimal digits in lower case, not \"%s\"", sha256);
}

static bool check_name(struct request *request, const struct upload_name *name)
{
    return check_hash(name->sha256, &request->error) &&
           (name->size >= 0 || error_set(&request->error, ERROR_BAD_REQUEST,
                                         "size must be the whole file's number of bytes")) &&
           form_check_size(name->size, request->service->limits.upload_bytes, &request->error);
}

static json_t *view_upload(const struct upload_name *name, int64_t offset)
{
    return json_pack("{ss sI sI}", "sha256", name->sha256, "size", (json_int_t)name->size, "offset",
                     (json_int_t)offset);
}

static bool list_missing(struct request *request, const json_t *files, json_t *missing)
{
    if (!json_is_array(files) || json_array_size(files) > MAX_FORM_PARTS)
        return error_set(&request->error, ERROR_BAD_REQUEST,
                         "files must list the sha256 and size of up to %d files", MAX_FORM_PARTS);
    size_t i;
    json_t *file;
    json_array_foreach (files, i, file) {
        const json_t *size = json_object_get(file, "size");
        struct upload_name name = {request->access.project, field_text(file, "sha256"),
                                   json_is_integer(size) ? json_integer_value(size) : -1};
        if (!check_name(request, &name))
            return error_context(&request->error, "files[%zu]", i);
        int64_t offset = intake_offset(request->service->intake, &name);
        if (offset >= 0)
            json_array_append_new(missing, view_upload(&name, offset));
    }
    return true;
}

static bool receive_question(struct request *request, const char *data, size_t size)
{
    return request_collect(request, data, size, MAX_QUESTION_BYTES);
}

static bool answer_question(struct request *request)
{
    json_t *body = request_json(request), *missing = json_array();
    bool listed = body && list_missing(request, json_object_get(body, "files"), missing) &&
                  request_respond_json(request, MHD_HTTP_OK, json_pack("{sO}", "missing", missing));
    json_decref(missing);
    json_decref(body);
    return listed;
}

static bool begin_piece(struct request *request)
{
    double size = -1, offset = 0;
    if (!request_number(request, "size", 0, MAX_EXACT_NUMBER, &size))
        return false;
    struct upload_name name = {request->access.project, request->parameters[0], (int64_t)size};
    if (!check_name(request, &name) || !request_number(request, "offset", 0, size, &offset))
        return false;
    struct piece *piece = request->state = mem_alloc(1, sizeof *piece);
    *piece = (struct piece){.name = name, .offset = (int64_t)offset};
    request->body_allowance += name.size;
    piece->partial = intake_join(request->service->intake, &name, &request->error);
    return piece->partial && intake_write(piece->partial, piece->offset, "", 0, &request->error);
}

static bool receive_piece(struct request *request, const char *data, size_t size)
{
    struct piece *piece = request->state;
    int64_t offset = piece->offset;
    piece->offset += (int64_t)size;
    return intake_write(piece->partial, offset, data, size, &request->error);
}

static bool answer_piece(struct request *request)
{
    const struct piece *piece = request->state;
    int64_t offset = intake_save(request->service->intake, piece->partial, &request->error);
    return offset >= 0 &&
           request_respond_json(request, MHD_HTTP_OK, view_upload(&piece->name, offset));
}

static void end_piece(struct request *request)
{
    struct piece *piece = request->state;
    if (piece->partial)
        intake_leave(request->service->intake, piece->partial);
    free(piece);
}

static bool answer_removal(struct request *request)
{
    struct upload_name name = {.project = request->access.project,
                               .sha256 = request->parameters[0]};
    if (!check_hash(name.sha256, &request->error) ||
        !intake_remove(request->service->intake, &name, &request->error))
        return false;
    blobs_collect(request->farm);
    return request_respond_empty(request);
}

const struct handler missing_handler = {.receive = receive_question, .answer = answer_question};
const struct handler upload_handler = {begin_piece, receive_piece, answer_piece, end_piece};
const struct handler remove_upload_handler = {.answer = answer_removal};
