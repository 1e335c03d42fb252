/* What workers ask for: chunks and their inputs. They report progress here too. */
#include "common/clock.h"
#include "common/field.h"
#include "server/http/routes.h"
#include "server/limits.h"

/* A poll is held for this part of a lease, so that the next one renews the lease in good time. */
#define POLL_PART_OF_LEASE 0.25
#define MAX_POLL_SECONDS 20

static bool read_poll(struct request *request)
{
    json_t *poll = request->state = request_json(request);
    if (!poll)
        return false;
    if (!field_is(poll, "version", PACKAGE_VERSION))
        return error_set(&request->error, ERROR_BAD_REQUEST,
                         "this worker is version \"%s\", but the server is " PACKAGE_VERSION,
                         field_text(poll, "version"));
    struct worker worker = {.id = field_text(poll, "worker"),
                            .name = field_text(poll, "name"),
                            .local = field_is_true(poll, "local"),
                            .job = field_text(poll, "job"),
                            .leases = json_object_get(poll, "leases")};
    if (!*worker.id || strlen(worker.id) > MAX_WORKER_ID || !json_is_array(worker.leases))
        return error_set(&request->error, ERROR_BAD_REQUEST,
                         "a poll needs a worker of up to %d bytes, and a list of leases",
                         MAX_WORKER_ID);
    double hold = request->farm->lease_seconds * POLL_PART_OF_LEASE;
    request->waiter.kind = WAIT_FOR_WORK;
    request->waiter.worker = worker;
    request->waiter.deadline = clock_steady() + (hold < MAX_POLL_SECONDS ? hold : MAX_POLL_SECONDS);
    return true;
}

static bool open_poll(struct farm *farm, struct waiter *waiter)
{
    farm_dismiss_polls(farm, waiter->worker.id);
    bool freed_chunks = store_see_worker(farm->db, &waiter->worker);
    farm_make_offer(farm, waiter);
    if (freed_chunks)
        farm_offer_work(farm, NULL);
    return !waiter->offer && farm_wait(farm, waiter);
}

/* The system closes a killed worker's connection, which frees its chunks before their leases end.
 */
static void close_poll(struct farm *farm, const struct waiter *waiter)
{
    if (!waiter->offer && waiter_has_left(waiter) &&
        store_remove_worker(farm->db, waiter->worker.id))
        farm_offer_work(farm, NULL);
}

static bool respond_with_offer(struct request *request)
{
    /* With all their digits, since the baker must read the very numbers that it planned. */
    char *text =
        request->waiter.offer ? json_dumps(request->waiter.offer, JSON_COMPACT) : mem_format("{}");
    return request_respond(
        request, MHD_HTTP_OK, "application/json",
        MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));
}

static bool answer_poll(struct request *request)
{
    struct farm *farm = request->farm;
    bool first = !request->state, waiting = false;
    if (first && !read_poll(request))
        return false;
    farm_begin(farm, false);
    if (first)
        waiting = open_poll(farm, &request->waiter);
    else
        close_poll(farm, &request->waiter);
    bool committed = farm_end(farm, true, &request->error);
    return waiting || (committed && respond_with_offer(request));
}

static void end_poll(struct request *request)
{
    json_decref(request->waiter.offer);
    json_decref(request->state);
}

static bool answer_input(struct request *request)
{
    const char *sha256 = request->parameters[1];
    struct db *db = farm_begin(request->farm, false);
    struct lease lease;
    bool owned = store_find_lease(db, request->parameters[0], &lease, &request->error) &&
                 (store_job_owns_blob(db, lease.chunk.job, sha256) ||
                  error_set(&request->error, ERROR_NOT_FOUND, "the job has no blob %s", sha256));
    return farm_end(request->farm, owned, &request->error) &&
           request_respond_blob(request, sha256, "application/octet-stream");
}

static bool answer_progress(struct request *request)
{
    json_t *body = request_json(request);
    if (!body)
        return false;
    int64_t units = field_integer(body, "units");
    json_decref(body);
    if (units < 0 || units > MAX_UNITS)
        return error_set(&request->error, ERROR_BAD_REQUEST, "units is out of range");
    struct db *db = farm_begin(request->farm, false);
    struct lease lease;
    bool held = store_find_lease(db, request->parameters[0], &lease, &request->error);
    if (held) {
        store_set_lease_units(db, &lease, units);
        farm_announce_change(request->farm, lease.chunk.job);
    }
    return farm_end(request->farm, held, &request->error) && request_respond_empty(request);
}

const struct handler poll_handler = {.answer = answer_poll, .end = end_poll};
const struct handler input_handler = {.answer = answer_input};
const struct handler progress_handler = {.answer = answer_progress};
