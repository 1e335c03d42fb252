/* A chunk's result, in one request and one commit: a line of JSON, then its outputs' bytes. */
#include "common/protocol.h"
#include "server/blobs.h"
#include "server/http/routes.h"
#include "server/limits.h"
#include "server/plan.h"
#include "server/store/owners.h"
#include "server/store/results.h"

struct delivery {
    json_t *result;           /* NULL until its line is whole */
    struct arrivals arrivals; /* one for each output so far */
    struct spool *open;       /* the last of them, while it lacks bytes */
};

static bool begin(struct request *request)
{
    if (!blobs_check_room_for_result(request->farm, request_declared_size(request),
                                     &request->error))
        return false;
    struct lease lease;
    struct db *db = farm_begin(request->farm, false);
    bool held = store_find_lease(db, request->parameters[0], &lease, &request->error);
    if (!farm_end(request->farm, held, &request->error))
        return false;
    request->state = mem_alloc(1, sizeof(struct delivery));
    request->body_allowance = INT64_MAX;
    return true;
}

static const json_t *output_at(const struct delivery *delivery, size_t index)
{
    return json_array_get(json_object_get(delivery->result, "outputs"), index);
}

/* A worker on this disk links its file into the scratch folder, and is trusted with the hash. */
static struct spool *adopt(struct request *request, const json_t *output, size_t index)
{
    char *path =
        mem_format(HANDOVER_FORMAT, request->farm->data->scratch, request->parameters[0], index);
    struct spool *spool = spool_adopt(path, field_text(output, "sha256"), &request->error);
    free(path);
    return spool;
}

/* Closes the open output if it is whole, and goes on until one lacks bytes or none is left. */
static bool advance(struct request *request)
{
    struct delivery *delivery = request->state;
    struct error *error = &request->error;
    for (;;) {
        size_t count = delivery->arrivals.list.count;
        if (delivery->open) {
            const json_t *output = output_at(delivery, count - 1);
            if (delivery->open->size < field_integer(output, "size"))
                return true;
            if (!spool_close(delivery->open, error) ||
                !spool_verify(delivery->open, field_text(output, "sha256"), error))
                return error_context(error, "output %s", field_text(output, "name"));
            delivery->open = NULL;
        }
        const json_t *next = output_at(delivery, count);
        if (!next)
            return true;
        bool durable = field_is_true(next, "artifact");
        struct spool *spool;
        if (field_is_true(next, "handed_over"))
            spool = adopt(request, next, count);
        else
            spool = delivery->open = blobs_new_spool(request->farm, durable, error);
        if (!spool)
            return false;
        ARRAY_PUSH(delivery->arrivals.list, (struct arrival){spool, durable});
    }
}

static bool receive_outputs(struct request *request, const char *data, size_t size)
{
    struct delivery *delivery = request->state;
    while (size) {
        if (!delivery->open)
            return error_set(&request->error, ERROR_BAD_REQUEST,
                             "the body is longer than its outputs");
        const json_t *output = output_at(delivery, delivery->arrivals.list.count - 1);
        size_t lacking = (size_t)(field_integer(output, "size") - delivery->open->size);
        size_t taken = size < lacking ? size : lacking;
        if (!spool_write(delivery->open, data, taken, &request->error) || !advance(request))
            return false;
        data += taken;
        size -= taken;
    }
    return true;
}

static bool receive(struct request *request, const char *data, size_t size)
{
    struct delivery *delivery = request->state;
    if (delivery->result)
        return receive_outputs(request, data, size);
    const char *line_end = memchr(data, '\n', size);
    size_t taken = line_end ? (size_t)(line_end + 1 - data) : size;
    if (!request_collect(request, data, taken, MAX_RESULT_BYTES))
        return false;
    if (!line_end)
        return true;
    delivery->result = request_json(request);
    return delivery->result && result_check(delivery->result, &request->error) &&
           advance(request) && receive_outputs(request, data + taken, size - taken);
}

/* If the server's copy of an input is at fault, the lease ends here, and its worker gets no blame.
 */
static void check_suspect(struct request *request, const char *sha256)
{
    struct db *db = farm_begin(request->farm, false);
    struct lease lease;
    struct error error;
    bool owned = store_find_lease(db, request->parameters[0], &lease, &error) &&
                 store_job_owns_blob(db, lease.chunk.job, sha256);
    if (farm_end(request->farm, owned, &error))
        blobs_audit(request->farm, sha256);
}

static bool answer(struct request *request)
{
    struct delivery *delivery = request->state;
    struct farm *farm = request->farm;
    struct error *error = &request->error;
    if (!delivery->result || delivery->open)
        return error_set(error, ERROR_BAD_REQUEST, "the result is cut off");
    if (!blobs_sync(farm, &delivery->arrivals, error))
        return false;
    if (json_object_get(delivery->result, "suspect"))
        check_suspect(request, field_text(delivery->result, "suspect"));

    struct db *db = farm_begin(farm, false);
    struct lease lease;
    bool taken = store_find_lease(db, request->parameters[0], &lease, error) &&
                 blobs_keep(farm, &delivery->arrivals, error);
    if (taken) {
        if (store_add_result(db, &lease, delivery->result)) {
            farm_offer_work(farm, &lease);
            farm_announce_change(farm, lease.chunk.job);
        } else {
            farm_tell_workers(farm);
            farm_announce_progress(farm, lease.chunk.job);
            db_defer(db);
        }
    }
    return farm_end(farm, taken, error) && request_respond_empty(request);
}

static void end(struct request *request)
{
    struct delivery *delivery = request->state;
    arrivals_clear(&delivery->arrivals);
    json_decref(delivery->result);
    free(delivery);
}

const struct handler result_handler = {begin, receive, answer, end};
