/* A job's files: results, singly and as a zip, previews and uploads. */
#include "common/field.h"
#include "server/blobs.h"
#include "server/http/pack.h"
#include "server/http/range.h"
#include "server/http/routes.h"
#include "server/store/views.h"

static const char *content_type_of(const char *name)
{
    static const char *const types[][2] = {
        {".png", "image/png"},         {".exr", "image/x-exr"},     {".json", "application/json"},
        {".glb", "model/gltf-binary"}, {".zip", "application/zip"},
    };
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < COUNT_OF(types); i++)
        if (strcmp(types[i][0], extension) == 0)
            return types[i][1];
    return "application/octet-stream";
}

/* The hash of the one of `files` whose `key` is the route's second parameter; or NULL. */
static const char *find_file(const struct request *request, const json_t *files, const char *key)
{
    size_t i;
    json_t *file;
    json_array_foreach (files, i, file)
        if (field_is(file, key, request->parameters[1]))
            return field_text(file, "sha256");
    return NULL;
}

/* A result is checked after it has been sent, which delays nobody. The client sees that the hash is
 * wrong, and by its next try the job is being made again. */
static void have_checked(struct request *request, const char *sha256)
{
    if (sha256 && !request_header(request, MHD_HTTP_HEADER_RANGE))
        blobs_suspect(request->farm, sha256);
}

static bool answer_from_list(struct request *request, const char *list, const char *noun)
{
    const char *name = request->parameters[1];
    json_t *job = request_view_job(request);
    if (!job)
        return false;
    const char *sha256 = find_file(request, json_object_get(job, list), "name");
    bool found = sha256 ? request_respond_blob(request, sha256, content_type_of(name))
                        : error_set(&request->error, ERROR_NOT_FOUND, "job %s (%s) has no %s %s",
                                    field_text(job, "id"), field_text(job, "state"), noun, name);
    have_checked(request, sha256);
    json_decref(job);
    return found;
}

static bool answer_artifact(struct request *request)
{
    return answer_from_list(request, "artifacts", "artifact");
}

static bool answer_preview(struct request *request)
{
    return answer_from_list(request, "previews", "preview");
}

static bool answer_file(struct request *request)
{
    struct db *db = farm_begin(request->farm, false);
    int64_t job = request_find_job(request);
    json_t *files = store_view_files(db, job);
    bool found = job && (find_file(request, files, "sha256") ||
                         error_set(&request->error, ERROR_NOT_FOUND, "the job has no file %s",
                                   request->parameters[1]));
    json_decref(files);
    return farm_end(request->farm, found, &request->error) &&
           request_respond_blob(request, request->parameters[1], "application/octet-stream");
}

struct zip {
    const struct farm *farm;
    json_t *artifacts;
    size_t next;
};

static bool open_artifact(void *context, struct pack_entry *entry)
{
    struct zip *zip = context;
    const json_t *artifact = json_array_get(zip->artifacts, zip->next++);
    if (!artifact)
        return true;
    struct error ignored;
    entry->name = field_text(artifact, "name");
    entry->file = blobs_open(zip->farm, field_text(artifact, "sha256"), &entry->size, &ignored);
    return entry->file >= 0 && entry->size == field_integer(artifact, "size");
}

static void free_zip(void *context)
{
    struct zip *zip = context;
    json_decref(zip->artifacts);
    free(zip);
}

static bool respond_with_zip(struct request *request, json_t *artifacts)
{
    char *list = json_dumps(artifacts, JSON_COMPACT);
    struct digest tag = digest_of_text(list);
    free(list);
    struct range range;
    if (!range_choose(request, tag.hex, pack_measure_zip(artifacts), &range))
        return false;
    for (size_t i = 0; i < json_array_size(artifacts); i++)
        have_checked(request, field_text(json_array_get(artifacts, i), "sha256"));
    struct zip *zip = mem_alloc(1, sizeof *zip);
    *zip = (struct zip){.farm = request->farm, .artifacts = json_incref(artifacts)};
    return range_respond(request, &range, "application/zip",
                         pack_zip(request, (struct pack_source){open_artifact, free_zip, zip},
                                  range.first, range.count));
}

static bool answer_zip(struct request *request)
{
    json_t *job = request_view_job(request);
    if (!job)
        return false;
    bool answered = field_is(job, "state", "succeeded")
                        ? respond_with_zip(request, json_object_get(job, "artifacts"))
                        : error_set(&request->error, ERROR_CONFLICT, "job %s (%s) has no artifacts",
                                    field_text(job, "id"), field_text(job, "state"));
    json_decref(job);
    return answered;
}

const struct handler artifact_handler = {.answer = answer_artifact};
const struct handler preview_handler = {.answer = answer_preview};
const struct handler file_handler = {.answer = answer_file};
const struct handler zip_handler = {.answer = answer_zip};
