/* Reading, cancelling and deleting jobs. */
#include "server/store/jobs.h"
#include "common/clock.h"
#include "common/field.h"
#include "common/settings.h"
#include "common/text.h"
#include "server/blobs.h"
#include "server/http/routes.h"
#include "server/limits.h"
#include "server/store/log.h"
#include "server/store/views.h"

static bool answer_settings(struct request *request)
{
    return request_respond_json(request, MHD_HTTP_OK,
                                json_pack("{so}", "settings", settings_describe()));
}

static bool is_state(const char *text, size_t length)
{
    static const char *const states[] = {"queued", "running", "succeeded", "failed", "cancelled"};
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (strlen(states[i]) == length && strncmp(states[i], text, length) == 0)
            return true;
    return false;
}

static bool check_filter(const struct job_filter *filter, struct error *error)
{
    for (const char *at = filter->states; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        if (!is_state(at, strcspn(at, ",")))
            return error_set(error, ERROR_BAD_REQUEST,
                             "state must be queued, running, succeeded, failed or cancelled, or "
                             "several with commas, not \"%s\"",
                             filter->states);
    return !filter->name || text_is_clean(filter->name) ||
           error_set(error, ERROR_BAD_REQUEST, "search must be UTF-8, with no control character");
}

static bool answer_list(struct request *request)
{
    double limit = DEFAULT_PAGE_JOBS, cursor = MAX_EXACT_NUMBER;
    struct job_filter filter = {.project = request->access.project,
                                .name = request_query(request, "search"),
                                .states = request_query(request, "state")};
    if (!request_number(request, "limit", 1, MAX_PAGE_JOBS, &limit) ||
        !request_number(request, "cursor", 0, MAX_EXACT_NUMBER, &cursor) ||
        !check_filter(&filter, &request->error))
        return false;
    json_t *labels = request_labels(request);
    if (!labels)
        return false;
    filter.labels = labels;
    struct db *db = farm_begin(request->farm, false);
    json_t *page = store_view_page(db, &filter, (int64_t)cursor, (int64_t)limit);
    json_decref(labels);
    return request_end_with(request, MHD_HTTP_OK, page);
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
    struct db *db = farm_begin(request->farm, false);
    return request_end_with(request, MHD_HTTP_OK, store_view_job(db, request_find_job(request)));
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

static bool answer_job_settings(struct request *request)
{
    struct db *db = farm_begin(request->farm, false);
    return request_end_with(request, MHD_HTTP_OK,
                            store_view_settings(db, request_find_job(request)));
}

static bool answer_files(struct request *request)
{
    struct db *db = farm_begin(request->farm, false);
    int64_t job = request_find_job(request);
    return request_end_with(request, MHD_HTTP_OK,
                            job ? json_pack("{so}", "files", store_view_files(db, job)) : NULL);
}

static bool answer_log(struct request *request)
{
    struct db *db = farm_begin(request->farm, false);
    int64_t job = request_find_job(request);
    json_t *lines = store_view_log(db, job), *line;
    bool found = farm_end(request->farm, job, &request->error);
    struct buffer text = {0};
    size_t i;
    json_array_foreach (lines, i, line)
        buffer_print(&text, "%s\n", json_string_value(line));
    json_decref(lines);
    return request_respond_text(request, "text/plain; charset=utf-8", &text) && found;
}

const struct handler settings_handler = {.answer = answer_settings};
const struct handler list_handler = {.answer = answer_list};
const struct handler job_handler = {.begin = begin_job, .answer = answer_job};
const struct handler cancel_handler = {.answer = answer_cancel};
const struct handler delete_handler = {.answer = answer_delete};
const struct handler job_settings_handler = {.answer = answer_job_settings};
const struct handler files_handler = {.answer = answer_files};
const struct handler log_handler = {.answer = answer_log};
