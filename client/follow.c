#include "client/follow.h"

#include "common/protocol.h"

struct watch {
    follow_observer *observe;
    void *context;
    struct buffer lines;
    json_t *job;
    bool dismissed;
    double outage_since;
};

static double fraction_of(const json_t *job)
{
    return field_number(json_object_get(job, "progress"), "fraction");
}

/* Takes `job`. */
static void take_event(struct watch *watch, json_t *job)
{
    watch->outage_since = 0;
    /* A stream that is opened again starts with the stages that are over. */
    if (!job || (fraction_of(job) < fraction_of(watch->job) && !job_has_ended(job))) {
        json_decref(job);
        return;
    }
    json_decref(watch->job);
    watch->job = job;
    watch->dismissed = !watch->observe(watch->context, job);
}

static bool take_bytes(void *context, const char *data, size_t size, struct error *error)
{
    static const char prefix[] = "data:";
    struct watch *watch = context;
    buffer_add(&watch->lines, data, size);
    for (char *line; !watch->dismissed && (line = buffer_take_line(&watch->lines));)
        if (strncmp(line, prefix, strlen(prefix)) == 0)
            take_event(watch, json_loads(line + strlen(prefix), 0, NULL));
    return !watch->dismissed || error_set(error, ERROR_CONFLICT, "the job is no longer watched");
}

/* True once there is nothing more to wait for. */
static bool read_stream(struct session *session, const char *id, struct watch *watch,
                        struct error *error)
{
    struct call *call = call_new(&session->address, "GET", "/jobs/%s/events", id);
    call->sink = take_bytes;
    call->sink_context = watch;
    json_t *answer = session_run(session, call, error);
    if (answer)
        error_format(error, ERROR_UNAVAILABLE, "the farm stopped before the job had ended");
    json_decref(answer);
    buffer_clear(&watch->lines);
    return !session->interrupted && (watch->dismissed || (watch->job && job_has_ended(watch->job)));
}

json_t *follow_job(struct session *session, const char *id, follow_observer *observe, void *context,
                   struct error *error)
{
    struct watch watch = {.observe = observe, .context = context};
    do {
        if (read_stream(session, id, &watch, error))
            return watch.job;
    } while (session_wait_to_retry(session, &watch.outage_since, error));
    json_decref(watch.job);
    return NULL;
}
