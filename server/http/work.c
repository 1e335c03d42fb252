/* What workers ask for: chunks and their inputs. They report progress here too. */
#include "common/clock.h"
#include "common/protocol.h"
#include "common/version.h"
#include "server/http/routes.h"
#include "server/limits.h"
#include "server/log.h"

#include <math.h>

/* A poll is held for this part of a lease, so that the next one renews the lease in good time. */
#define POLL_PART_OF_LEASE 0.25

static bool check_version(const json_t *poll, struct error *error)
{
    if (field_is(poll, "version", baker_version) &&
        field_integer(poll, "protocol") == PROTOCOL_VERSION)
        return true;
    error_format(error, ERROR_BAD_REQUEST,
                 "this worker is version %.64s with protocol %lld, but the server is version %s "
                 "with protocol %d: install the server's release on the worker",
                 field_text(poll, "version"), (long long)field_integer(poll, "protocol"),
                 baker_version, PROTOCOL_VERSION);
    log_line("turned away %.64s: %s", field_text(poll, "name"), error->message);
    return false;
}

static bool is_list_of_names(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)) ||
            json_string_length(json_array_get(list, i)) > MAX_WORKER_ID)
            return false;
    return json_is_array(list) && json_array_size(list) <= MAX_POLL_LIST;
}

static bool read_poll(struct request *request)
{
    json_t *poll = request->state = request_json(request);
    if (!poll || !check_version(poll, &request->error))
        return false;
    struct worker worker = {.id = field_text(poll, "worker"),
                            .name = field_text(poll, "name"),
                            .local = field_is_true(poll, "local"),
                            .leaving = field_is_true(poll, "leaving"),
                            .threads = field_integer(poll, "threads"),
                            .memory = field_integer(poll, "memory"),
                            .features = json_object_get(poll, "features"),
                            .job = field_text(poll, "job"),
                            .leases = json_object_get(poll, "leases"),
                            .ahead = field_text(poll, "ahead")};
    if (!id_is_valid(worker.id) || strlen(worker.name) > MAX_WORKER_ID || worker.memory < 0 ||
        !is_list_of_names(worker.leases) || (worker.features && !is_list_of_names(worker.features)))
        return error_set(
            &request->error, ERROR_BAD_REQUEST,
            "a poll needs a worker and a name of up to %d bytes, and lists of up to %d "
            "leases and features",
            MAX_WORKER_ID, MAX_POLL_LIST);
    double hold = request->farm->lease_seconds * POLL_PART_OF_LEASE;
    request->waiter.kind = WAIT_FOR_WORK;
    request->waiter.worker = worker;
    request->waiter.deadline = clock_steady() + (hold < MAX_POLL_SECONDS ? hold : MAX_POLL_SECONDS);
    return true;
}

/* True if the poll now waits. */
static bool open_poll(struct farm *farm, struct waiter *poll)
{
    struct worker *worker = &poll->worker;
    bool freed_chunks = store_see_worker(farm->db, worker);
    struct waiter *older = farm_find_poll(farm, worker->number);
    if (older) {
        older->offer = json_object();
        farm_resume(farm, older);
    }
    if (worker->leaving && !json_array_size(worker->leases)) {
        store_remove_worker(farm->db, worker->number);
        poll->offer = json_object();
    } else {
        farm_make_offer(farm, poll);
    }
    if (freed_chunks)
        farm_offer_work(farm, NULL);
    if (poll->offer || !farm_wait(farm, poll))
        return false;
    if (!json_array_size(worker->leases))
        farm_rescue_chunks(farm);
    return true;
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
    if (!first)
        farm->lag = fmax(farm->lag, clock_steady() - request->waiter.resumed_at);
    /* Whoever resumed it with an offer has done all the rest. */
    if (request->waiter.offer)
        return respond_with_offer(request);
    struct db *db = farm_begin(farm, false);
    db_defer(db);
    /* The system closes a killed worker's connection, which tells of it before its lease ends. */
    if (first)
        waiting = open_poll(farm, &request->waiter);
    else if (waiter_has_left(&request->waiter))
        store_doubt_worker(db, request->waiter.worker.number, farm->lease_seconds);
    else if (request->waiter.due)
        farm_make_offer(farm, &request->waiter);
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
        farm_announce_progress(request->farm, lease.chunk.job);
        db_defer(db);
    }
    return farm_end(request->farm, held, &request->error) && request_respond_empty(request);
}

const struct handler poll_handler = {.answer = answer_poll, .end = end_poll};
const struct handler input_handler = {.answer = answer_input};
const struct handler progress_handler = {.answer = answer_progress};
