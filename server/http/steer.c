/* Steering jobs and workers, and seeing what the farm is doing. */
#include "common/protocol.h"
#include "server/http/routes.h"
#include "server/store/load.h"
#include "server/store/steering.h"
#include "server/store/views.h"

static bool read_priority(struct request *request, int64_t *priority)
{
    json_t *body = request_json(request);
    if (!body)
        return false;
    *priority = field_integer(body, "priority");
    bool valid = json_object_size(body) == 1 &&
                 json_is_integer(json_object_get(body, "priority")) && *priority >= -MAX_PRIORITY &&
                 *priority <= MAX_PRIORITY;
    json_decref(body);
    return valid ||
           error_set(&request->error, ERROR_BAD_REQUEST,
                     "the body must be {\"priority\": N}, with a whole number from %d to %d",
                     -MAX_PRIORITY, MAX_PRIORITY);
}

static bool end_with_job(struct request *request, int64_t job, bool changed)
{
    struct farm *farm = request->farm;
    if (changed) {
        farm_offer_work(farm, NULL);
        farm_announce_change(farm, job);
    }
    return request_end_with(request, MHD_HTTP_OK, changed ? store_view_job(farm->db, job) : NULL);
}

static bool set_paused(struct request *request, bool paused)
{
    struct db *db = farm_begin(request->farm, true);
    int64_t job = request_find_job(request);
    return end_with_job(request, job, job && store_pause_job(db, job, paused, &request->error));
}

static bool answer_pause(struct request *request)
{
    return set_paused(request, true);
}

static bool answer_resume(struct request *request)
{
    return set_paused(request, false);
}

static bool answer_retry(struct request *request)
{
    struct db *db = farm_begin(request->farm, true);
    int64_t job = request_find_job(request);
    return end_with_job(request, job, job && store_retry_job(db, job, &request->error));
}

static bool answer_priority(struct request *request)
{
    struct db *db = farm_begin(request->farm, true);
    int64_t job = request_find_job(request), priority;
    return end_with_job(request, job,
                        job && read_priority(request, &priority) &&
                            store_set_priority(db, job, priority, &request->error));
}

static bool answer_stages(struct request *request)
{
    struct db *db = farm_begin(request->farm, false);
    int64_t job = request_find_job(request);
    return request_end_with(request, MHD_HTTP_OK, job ? store_view_chunks(db, job) : NULL);
}

static bool answer_workers(struct request *request)
{
    struct db *db = farm_begin(request->farm, false);
    return request_end_with(
        request, MHD_HTTP_OK,
        json_pack("{so}", "workers", store_view_workers(db, request->access.project, 0)));
}

static bool set_drained(struct request *request, bool drained)
{
    struct db *db = farm_begin(request->farm, true);
    int64_t worker = store_find_worker(db, request->parameters[0], &request->error);
    json_t *view = NULL;
    if (worker) {
        store_drain_worker(db, worker, drained);
        farm_offer_work(request->farm, NULL);
        json_t *views = store_view_workers(db, request->access.project, worker);
        view = json_incref(json_array_get(views, 0));
        json_decref(views);
    }
    return request_end_with(request, MHD_HTTP_OK, view);
}

static bool answer_drain(struct request *request)
{
    return set_drained(request, true);
}

static bool answer_undrain(struct request *request)
{
    return set_drained(request, false);
}

static bool answer_load(struct request *request)
{
    json_t *load = store_view_load(farm_begin(request->farm, false));
    json_object_set_new(load, "disk_full", json_boolean(field_integer(load, "disk_full")));
    json_object_set_new(load, "history", json_deep_copy(request->farm->history));
    return request_end_with(request, MHD_HTTP_OK, load);
}

const struct handler pause_handler = {.answer = answer_pause};
const struct handler resume_handler = {.answer = answer_resume};
const struct handler retry_handler = {.answer = answer_retry};
const struct handler priority_handler = {.answer = answer_priority};
const struct handler stages_handler = {.answer = answer_stages};
const struct handler workers_handler = {.answer = answer_workers};
const struct handler drain_handler = {.answer = answer_drain};
const struct handler undrain_handler = {.answer = answer_undrain};
const struct handler load_handler = {.answer = answer_load};
