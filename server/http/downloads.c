/* A job's files: results, singly and as a zip, previews and uploads. Each is vetted first, so that
 * damaged bytes are never sent as a success. */
#include "common/field.h"
#include "common/protocol.h"
#include "server/blobs.h"
#include "server/http/pack.h"
#include "server/http/range.h"
#include "server/http/routes.h"
#include "server/store/damage.h"
#include "server/store/views.h"
#include "server/vetting.h"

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

struct download {
    int64_t job;
    json_t *files; /* an array of {name, size, sha256} */
    bool are_results;
    struct vetting *vetting;
};

/* Each runs in a transaction, and returns a new array of the files that the request names. */
typedef json_t *file_finder(struct request *request, int64_t job, json_t *view);

/* Keeps the one of `files` whose `key` is the route's second parameter. */
static json_t *pick(struct request *request, const json_t *view, const json_t *files,
                    const char *key, const char *noun)
{
    size_t i;
    json_t *file;
    json_array_foreach (files, i, file)
        if (field_is(file, key, request->parameters[1]))
            return json_pack("[O]", file);
    error_format(&request->error, ERROR_NOT_FOUND, "job %s (%s) has no %s %s",
                 field_text(view, "id"), field_text(view, "state"), noun, request->parameters[1]);
    return NULL;
}

static json_t *find_artifact(struct request *request, int64_t job, json_t *view)
{
    (void)job;
    return pick(request, view, json_object_get(view, "artifacts"), "name", "artifact");
}

static json_t *find_preview(struct request *request, int64_t job, json_t *view)
{
    (void)job;
    return pick(request, view, json_object_get(view, "previews"), "name", "preview");
}

static json_t *find_upload(struct request *request, int64_t job, json_t *view)
{
    json_t *uploads = store_view_files(request->farm->db, job);
    json_t *files = pick(request, view, uploads, "sha256", "file");
    json_decref(uploads);
    return files;
}

static json_t *find_all_artifacts(struct request *request, int64_t job, json_t *view)
{
    (void)job;
    if (field_is(view, "state", "succeeded"))
        return json_incref(json_object_get(view, "artifacts"));
    error_format(&request->error, ERROR_CONFLICT, "job %s (%s) has no artifacts",
                 field_text(view, "id"), field_text(view, "state"));
    return NULL;
}

static bool start(struct request *request, file_finder *find, bool are_results)
{
    struct download *download = request->state = mem_alloc(1, sizeof *download);
    struct db *db = farm_begin(request->farm, false);
    download->job = request_find_job(request);
    json_t *view = store_view_job(db, download->job);
    download->files = view ? find(request, download->job, view) : NULL;
    download->are_results = are_results;
    download->vetting = vetting_new(request->farm, download->files);
    json_decref(view);
    return farm_end(request->farm, download->files, &request->error);
}

static void end(struct request *request)
{
    struct download *download = request->state;
    vetting_free(download->vetting);
    json_decref(download->files);
    free(download);
}

/* Returns the job's mender, as store_find_mender does. */
static json_t *deal_with_damage(struct farm *farm, const struct download *download,
                                const char *sha256)
{
    json_t *mender = store_find_mender(farm_begin(farm, false), download->job);
    farm_commit(farm);
    /* An audit reads all of the job's files, and a waiting client asks again and again. */
    if (mender && download->are_results)
        return mender;
    json_decref(mender);
    if (!blobs_audit(farm, sha256) || !download->are_results)
        return NULL;
    struct db *db = farm_begin(farm, true);
    store_mend_job(db, download->job);
    farm_offer_work(farm, NULL);
    mender = store_find_mender(db, download->job);
    farm_commit(farm);
    return mender;
}

static bool refuse_damaged(struct request *request, const struct download *download)
{
    const json_t *file = vetting_culprit(download->vetting);
    json_t *mender = deal_with_damage(request->farm, download, field_text(file, "sha256"));
    if (!mender && download->are_results) /* it could not be read, or has just been mended */
        error_format(&request->error, ERROR_UNAVAILABLE, "ask again soon");
    else if (!mender)
        error_format(&request->error, ERROR_IO, "it is lost");
    else if (job_has_ended(mender))
        error_format(
            &request->error, ERROR_IO, "job %s could not make it again: %s",
            field_text(mender, "id"),
            field_text(mender, field_is(mender, "state", "failed") ? "error_message" : "message"));
    else
        error_format(&request->error, ERROR_UNAVAILABLE,
                     "job %s is making it again, so ask again soon", field_text(mender, "id"));
    json_decref(mender);
    return error_context(&request->error, "%s is damaged on the server's disk",
                         field_text(file, "name"));
}

static bool serve(struct request *request, file_finder *find, bool are_results,
                  bool (*respond)(struct request *request, json_t *files))
{
    if (!request->state && !start(request, find, are_results))
        return false;
    const struct download *download = request->state;
    enum verdict verdict = vetting_step(download->vetting);
    if (verdict == VERDICT_PENDING) {
        connection_yield(request->connection);
        return true;
    }
    return verdict == VERDICT_SOUND ? respond(request, download->files)
                                    : refuse_damaged(request, download);
}

static bool respond_with_file(struct request *request, json_t *files)
{
    return request_respond_blob(request, field_text(json_array_get(files, 0), "sha256"),
                                content_type_of(request->parameters[1]));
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
    struct zip *zip = mem_alloc(1, sizeof *zip);
    *zip = (struct zip){.farm = request->farm, .artifacts = json_incref(artifacts)};
    return range_respond(request, &range, "application/zip",
                         pack_zip(request, (struct pack_source){open_artifact, free_zip, zip},
                                  range.first, range.count));
}

static bool answer_artifact(struct request *request)
{
    return serve(request, find_artifact, true, respond_with_file);
}

static bool answer_preview(struct request *request)
{
    return serve(request, find_preview, false, respond_with_file);
}

static bool answer_file(struct request *request)
{
    return serve(request, find_upload, false, respond_with_file);
}

static bool answer_zip(struct request *request)
{
    return serve(request, find_all_artifacts, true, respond_with_zip);
}

const struct handler artifact_handler = {.answer = answer_artifact, .end = end};
const struct handler preview_handler = {.answer = answer_preview, .end = end};
const struct handler file_handler = {.answer = answer_file, .end = end};
const struct handler zip_handler = {.answer = answer_zip, .end = end};
