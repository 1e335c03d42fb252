/* Reading, cancelling and deleting jobs. */
#include "server/store/jobs.h"
#include "common/clock.h"
#include "common/field.h"
#include "common/settings.h"
#include "server/blobs.h"
#include "server/http/routes.h"
#include "server/limits.h"
#include "server/store/views.h"

/* Above any job's number, and exact as a double. */
#define MAX_CURSOR 0x1p53

static bool answer_settings(struct request *request)
{
    return request_respond_json(request, MHD_HTTP_OK,
                                json_pack("{so}", "settings", settings_describe()));
}

static bool answer_list(struct request *request)
{
    double limit = DEFAULT_PAGE_JOBS, cursor = MAX_CURSOR;
    if (!request_number(request, "limit", 1, MAX_PAGE_JOBS, &limit) ||
        !request_number(request, "cursor", 0, MAX_CURSOR, &cursor))
        return false;
    struct db *db = farm_begin(request->farm, false);
    json_t *page = store_view_page(db, request->access.project, (int64_t)cursor, (int64_t)limit);
    bool read = farm_end(request->farm, true, &request->error);
    return request_respond_json(request, MHD_HTTP_OK, page) && read;
}

static bool begin_job(struct request *request)
{
    double seconds = 0;
    if (!request_number(request, "wait", 0, MAX_WAIT_SECONDS, &seconds))
        return false;
    request->waiter.kind = WAIT_FOR_END;
    request->waiter.deadline = clock_steady() + seconds;
    return true;
}

static bool answer_with_job(struct request *request)
{
    json_t *view = request_view_job(request);
    return view && request_respond_json(request, MHD_HTTP_OK, view);
}

static bool answer_job(struct request *request)
{
    struct db *db = farm_begin(request->farm, false);
    request->waiter.job = request_find_job(request);
    bool waiting =
        !store_job_has_ended(db, request->waiter.job) && farm_wait(request->farm, &request->waiter);
    farm_end(request->farm, true, &request->error);
    return waiting || answer_with_job(request);
}

static void announce_end(struct farm *farm, int64_t job)
{
    farm_announce_change(farm, job);
    farm_offer_work(farm, NULL);
}

static bool answer_cancel(struct request *request)
{
    struct db *db = farm_begin(request->farm, true);
    int64_t job = request_find_job(request);
    bool cancelled = job && store_cancel_job(db, job, &request->error);
    if (cancelled)
        announce_end(request->farm, job);
    return farm_end(request->farm, cancelled, &request->error) && answer_with_job(request);
}

static bool answer_delete(struct request *request)
{
    struct db *db = farm_begin(request->farm, true);
    int64_t job = request_find_job(request);
    if (job) {
        store_delete_job(db, job);
        announce_end(request->farm, job);
    }
    if (!farm_end(request->farm, job, &request->error))
        return false;
    blobs_collect(request->farm);
    return request_respond_empty(request);
}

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

static const char *find_artifact(const json_t *job, const char *name, struct error *error)
{
    size_t i;
    json_t *artifact;
    json_array_foreach (json_object_get(job, "artifacts"), i, artifact)
        if (field_is(artifact, "name", name))
            return field_text(artifact, "sha256");
    error_format(error, ERROR_NOT_FOUND, "job %s (%s) has no artifact %s", field_text(job, "id"),
                 field_text(job, "state"), name);
    return NULL;
}

static bool answer_artifact(struct request *request)
{
    const char *name = request->parameters[1];
    json_t *job = request_view_job(request);
    const char *sha256 = job ? find_artifact(job, name, &request->error) : NULL;
    bool found = sha256 && request_respond_blob(request, sha256, content_type_of(name));
    json_decref(job);
    return found;
}

const struct handler settings_handler = {.answer = answer_settings};
const struct handler list_handler = {.answer = answer_list};
const struct handler job_handler = {.begin = begin_job, .answer = answer_job};
const struct handler cancel_handler = {.answer = answer_cancel};
const struct handler delete_handler = {.answer = answer_delete};
const struct handler artifact_handler = {.answer = answer_artifact};
