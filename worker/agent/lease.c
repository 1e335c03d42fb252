#include "worker/agent/lease.h"

#include "common/clock.h"
#include "common/field.h"
#include "worker/agent/hasher.h"
#include "worker/agent/parcel.h"

#include <err.h>

struct lease {
    const struct lease_host *host;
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
    struct hasher *hasher; /* of its outputs */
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

void lease_free(struct lease *lease)
{
    transfer_abort(lease->transfer);
    transfer_abort(lease->report);
    clear_transfer(lease);
    hasher_free(lease->hasher);
    json_decref(lease->task);
    json_decref(lease->result);
    free(lease->folder);
    free(lease);
}

struct lease *lease_restart(struct lease *lease)
{
    if (lease->parcel || !lease_is_held(lease))
        return lease;
    struct lease *fresh = lease_new(lease->host, lease->task);
    lease_free(lease);
    return fresh;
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
    if (cause->code == ERROR_NO_SPACE)
        depot_empty_cache(lease->host->depot);
    json_decref(lease->result);
    lease->result = json_pack("{s{ss ss}}", "error", "code", error_name(cause->code), "message",
                              cause->message);
    lease->state = LEASE_SENDING;
}

static json_t *next_input(const struct lease *lease)
{
    return json_array_get(json_object_get(lease->task, "inputs"), lease->inputs_present);
}

/* Whether the same request may succeed later. */
static bool is_outage(const struct lease *lease, const struct error *failure)
{
    if (failure->code == ERROR_UNAVAILABLE || failure->code == ERROR_UNAUTHORIZED)
        return true;
    /* The server's disk is full, or it cannot even store a failure. */
    return lease->state == LEASE_SENDING &&
           (failure->code == ERROR_NO_SPACE ||
            (json_object_get(lease->result, "error") && failure->code != ERROR_BAD_REQUEST));
}

static void fail_transfer(struct lease *lease, const struct error *failure)
{
    bool fetching = lease->state == LEASE_FETCHING;
    /* Whatever the server calls it, the fault is not the user's, and may not happen again. */
    struct error cause = *failure;
    if (cause.code != ERROR_NO_SPACE)
        cause.code = ERROR_IO;
    lease_fail(lease, &cause);
    /* The server then checks its own copy. */
    if (fetching && cause.code == ERROR_IO)
        json_object_set(lease->result, "suspect", json_object_get(next_input(lease), "sha256"));
}

/* Ends a download or an upload. `failure` is NULL if it went well. */
static void settle(struct lease *lease, const struct error *failure)
{
    clear_transfer(lease);
    const struct error *outage = NULL;
    if (lease->revoked || (failure && failure->code == ERROR_CONFLICT))
        lease->state = LEASE_ENDED;
    else if (failure && is_outage(lease, failure))
        outage = failure;
    else if (failure)
        fail_transfer(lease, failure);
    lease->host->changed(lease->host->context, outage);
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

static bool has_input(const struct lease_host *host, json_t *input)
{
    const char *sha256 = field_text(input, "sha256");
    enum depot_source source =
        digest_is_valid(sha256) ? depot_obtain(host->depot, sha256) : DEPOT_LACKS;
    if (source == DEPOT_CACHED) {
        char *path = depot_path(host->depot, sha256);
        host->inspect(host->context, path, input);
        free(path);
    }
    return source != DEPOT_LACKS;
}

void lease_fetch(struct lease *lease)
{
    if (lease->transfer)
        return;
    const struct lease_host *host = lease->host;
    json_t *input;
    while ((input = next_input(lease)) && has_input(host, input))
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

void lease_send(struct lease *lease)
{
    if (lease->transfer)
        return;
    const struct lease_host *host = lease->host;
    struct call *call = call_new(host->address, "POST", "/leases/%s/result", lease_token(lease));
    lease->parcel = parcel_new(call, lease->result, lease_token(lease), host->depot);
    lease->transfer = transfer_start(host->transfers, call, on_sent, lease);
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
    json_object_del(line, "report_ms");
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
    if (lease->report ||
        clock_steady() < lease->reported + field_number(lease->task, "report_ms") / 1000)
        return;
    const struct lease_host *host = lease->host;
    struct call *call = call_new(host->address, "POST", "/leases/%s/progress", lease_token(lease));
    call_send_json(call, line);
    lease->report = transfer_start(host->transfers, call, on_reported, lease);
    lease->reported = clock_steady();
}

static void on_hashed(void *context, struct hashed *file)
{
    struct lease *lease = context;
    if (lease->state != LEASE_HASHING)
        return;
    if (file->succeeded &&
        depot_add(lease->host->depot, file->path, file->digest.hex, file->size, &file->error)) {
        json_object_del(file->subject, "path");
        json_object_set_new(file->subject, "sha256", json_string(file->digest.hex));
        json_object_set_new(file->subject, "size", json_integer(file->size));
        if (!hasher_is_busy(lease->hasher))
            lease->state = LEASE_SENDING;
    } else {
        lease_fail(lease, &file->error);
    }
    lease->host->changed(lease->host->context, NULL);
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
    lease->hasher = hasher_new(lease->host->loop, on_hashed, lease);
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
        hasher_add(lease->hasher, path, output);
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
