#include "worker/agent/lease.h"

#include "common/clock.h"
#include "common/field.h"
#include "worker/agent/parcel.h"

#include <err.h>

/* Progress is reported at most this often, so a short chunk sends none. */
#define PROGRESS_SECONDS 0.2

struct lease {
    const struct lease_host *host; /* NULL once freed, while hashing goes on */
    json_t *task, *result;
    enum lease_state state;
    bool revoked;

    struct transfer *transfer; /* of the download or the parcel */
    size_t inputs_present;
    struct spool *download;
    struct parcel *parcel;

    char *folder;
    double started, reported;
    struct transfer *report;
    size_t hashes_pending;
};

struct hashing {
    uv_work_t work;
    struct lease *lease;
    json_t *output;
    char *path;
    bool succeeded;
    struct digest digest;
    int64_t size;
    struct error error;
};

struct lease *lease_new(const struct lease_host *host, json_t *task)
{
    struct lease *lease = mem_alloc(1, sizeof *lease);
    lease->host = host;
    lease->task = json_incref(task);
    return lease;
}

static void clear_transfer(struct lease *lease)
{
    spool_free(lease->download);
    parcel_free(lease->parcel);
    lease->transfer = NULL;
    lease->download = NULL;
    lease->parcel = NULL;
}

static void destroy(struct lease *lease)
{
    json_decref(lease->task);
    json_decref(lease->result);
    free(lease->folder);
    free(lease);
}

void lease_free(struct lease *lease)
{
    transfer_abort(lease->transfer);
    transfer_abort(lease->report);
    clear_transfer(lease);
    lease->host = NULL;
    if (!lease->hashes_pending)
        destroy(lease);
}

const char *lease_token(const struct lease *lease)
{
    return field_text(lease->task, "lease");
}

enum lease_state lease_state(const struct lease *lease)
{
    return lease->state;
}

void lease_revoke(struct lease *lease)
{
    lease->revoked = true;
    if (!lease->parcel)
        lease->state = LEASE_ENDED;
}

bool lease_is_held(const struct lease *lease)
{
    return !lease->revoked && lease->state != LEASE_ENDED;
}

void lease_fail(struct lease *lease, const struct error *cause)
{
    warnx("job %s, stage %s, chunk %lld: %s", field_text(lease->task, "job"),
          field_text(lease->task, "stage"), (long long)field_integer(lease->task, "chunk"),
          cause->message);
    json_decref(lease->result);
    lease->result = json_pack("{s{ss ss}}", "error", "code", error_name(cause->code), "message",
                              cause->message);
    lease->state = LEASE_SENDING;
}

/* Ends a download or an upload. `failure` is NULL if it went well. */
static void settle(struct lease *lease, const struct error *failure)
{
    clear_transfer(lease);
    bool outage =
        failure && (failure->code == ERROR_UNAVAILABLE || failure->code == ERROR_UNAUTHORIZED);
    if (lease->revoked || (failure && failure->code == ERROR_CONFLICT)) {
        lease->state = LEASE_ENDED;
        outage = false;
    } else if (failure && !outage && json_object_get(lease->result, "error") &&
               failure->code != ERROR_BAD_REQUEST) {
        /* The farm cannot even store a failure, as when its disk is full. */
        outage = true;
    } else if (failure && !outage) {
        /* Whatever the server calls it, the fault is not the user's, and may not happen again. */
        struct error cause = *failure;
        cause.code = ERROR_IO;
        lease_fail(lease, &cause);
    }
    lease->host->changed(lease->host->context, outage ? failure : NULL);
}

static const json_t *next_input(const struct lease *lease)
{
    return json_array_get(json_object_get(lease->task, "inputs"), lease->inputs_present);
}

static void on_downloaded(void *context, const json_t *answer, const struct error *failure)
{
    struct lease *lease = context;
    struct spool *spool = lease->download;
    const json_t *input = next_input(lease);
    struct error error;
    if (!answer)
        error = *failure;
    bool added = answer && spool_close(spool, &error) &&
                 spool_verify(spool, field_text(input, "sha256"), &error) &&
                 depot_add(lease->host->depot, spool->path, spool->digest.hex, spool->size, &error);
    if (!added)
        error_format_context(&error, "input %s", field_text(input, "name"));
    settle(lease, added ? NULL : &error);
}

static void fetch(struct lease *lease)
{
    const struct lease_host *host = lease->host;
    const json_t *input;
    while ((input = next_input(lease)) && digest_is_valid(field_text(input, "sha256")) &&
           depot_obtain(host->depot, field_text(input, "sha256")))
        lease->inputs_present++;
    if (!input) {
        lease->state = LEASE_READY;
        return;
    }
    struct error error;
    lease->download = spool_new(depot_scratch(host->depot), &error);
    if (!lease->download) {
        lease_fail(lease, &error);
        return;
    }
    struct call *call = call_new(host->address, "GET", "/leases/%s/blobs/%s", lease_token(lease),
                                 field_text(input, "sha256"));
    call_receive_into(call, lease->download);
    lease->transfer = transfer_start(host->transfers, call, on_downloaded, lease);
}

static void on_sent(void *context, const json_t *answer, const struct error *failure)
{
    struct lease *lease = context;
    struct error unread;
    if (answer)
        lease->state = LEASE_ENDED;
    else if (!parcel_check(lease->parcel, &unread))
        failure = &unread;
    settle(lease, answer ? NULL : failure);
}

static void send_result(struct lease *lease)
{
    const struct lease_host *host = lease->host;
    struct call *call = call_new(host->address, "POST", "/leases/%s/result", lease_token(lease));
    lease->parcel = parcel_new(call, lease->result, lease_token(lease), host->depot);
    lease->transfer = transfer_start(host->transfers, call, on_sent, lease);
}

void lease_transfer(struct lease *lease)
{
    if (!lease->transfer && lease->state == LEASE_FETCHING)
        fetch(lease);
    if (!lease->transfer && lease->state == LEASE_SENDING)
        send_result(lease);
}

json_t *lease_start_baking(struct lease *lease, const char *folder)
{
    json_t *inputs = json_array(), *input;
    size_t i;
    json_array_foreach (json_object_get(lease->task, "inputs"), i, input) {
        char *path = depot_path(lease->host->depot, field_text(input, "sha256"));
        json_array_append_new(inputs,
                              json_pack("{ss sI ss ss}", "stage", field_text(input, "stage"),
                                        "chunk", (json_int_t)field_integer(input, "chunk"), "name",
                                        field_text(input, "name"), "path", path));
        free(path);
    }
    json_t *line = json_copy(lease->task);
    json_object_del(line, "lease");
    json_object_del(line, "job");
    json_object_set_new(line, "inputs", inputs);
    json_object_set_new(line, "folder", json_string(folder));

    lease->folder = mem_format("%s", folder);
    lease->started = lease->reported = clock_steady();
    lease->state = LEASE_BAKING;
    return line;
}

static void on_reported(void *context, const json_t *answer, const struct error *failure)
{
    (void)answer, (void)failure;
    struct lease *lease = context;
    lease->report = NULL;
}

static void report_progress(struct lease *lease, const json_t *line)
{
    if (lease->report || clock_steady() < lease->reported + PROGRESS_SECONDS)
        return;
    const struct lease_host *host = lease->host;
    struct call *call = call_new(host->address, "POST", "/leases/%s/progress", lease_token(lease));
    call_send_json(call, line);
    lease->report = transfer_start(host->transfers, call, on_reported, lease);
    lease->reported = clock_steady();
}

static void hash_output(uv_work_t *work)
{
    struct hashing *hashing = work->data;
    hashing->succeeded =
        digest_of_file(hashing->path, &hashing->digest, &hashing->size, &hashing->error);
}

static void keep_output(struct lease *lease, struct hashing *hashing)
{
    if (!hashing->succeeded || !depot_add(lease->host->depot, hashing->path, hashing->digest.hex,
                                          hashing->size, &hashing->error)) {
        lease_fail(lease, &hashing->error);
        return;
    }
    json_object_del(hashing->output, "path");
    json_object_set_new(hashing->output, "sha256", json_string(hashing->digest.hex));
    json_object_set_new(hashing->output, "size", json_integer(hashing->size));
    if (!lease->hashes_pending)
        lease->state = LEASE_SENDING;
}

static void on_hashed(uv_work_t *work, int status)
{
    (void)status;
    struct hashing *hashing = work->data;
    struct lease *lease = hashing->lease;
    lease->hashes_pending--;
    if (lease->host && lease->state == LEASE_HASHING) {
        keep_output(lease, hashing);
        lease->host->changed(lease->host->context, NULL);
    } else if (!lease->host && !lease->hashes_pending) {
        destroy(lease);
    }
    free(hashing->path);
    free(hashing);
}

static bool is_in_folder(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && strrchr(path, '/') == path + length;
}

static void take_result(struct lease *lease, json_t *result)
{
    lease->result = json_incref(result);
    json_object_set_new(result, "seconds", json_real(clock_steady() - lease->started));
    json_t *outputs = json_object_get(result, "outputs"), *output;
    lease->state = json_array_size(outputs) ? LEASE_HASHING : LEASE_SENDING;
    size_t i;
    json_array_foreach (outputs, i, output) {
        const char *path = field_text(output, "path");
        if (!is_in_folder(path, lease->folder)) {
            struct error error;
            error_format(&error, ERROR_INTERNAL, "the baker's output %s is outside its folder",
                         field_text(output, "name"));
            lease_fail(lease, &error);
            return;
        }
        struct hashing *hashing = mem_alloc(1, sizeof *hashing);
        *hashing =
            (struct hashing){.lease = lease, .output = output, .path = mem_format("%s", path)};
        hashing->work.data = hashing;
        lease->hashes_pending++;
        uv_queue_work(lease->host->loop, &hashing->work, hash_output, on_hashed);
    }
}

void lease_take_line(struct lease *lease, const json_t *line)
{
    json_t *result = json_object_get(line, "result");
    if (result)
        take_result(lease, result);
    else
        report_progress(lease, line);
}
