/* A job as server-sent events.
 *
 * A stream sends the job as it is now, whenever it has changed and the client has read the last
 * event, so a slow client costs no memory. That alone would skip short stages. So each stream also
 * sends the end of every stage, which the store keeps, even of those from before it was opened. */
#include "common/clock.h"
#include "common/protocol.h"
#include "server/http/routes.h"
#include "server/store/views.h"

/* An unchanged job is sent again this often. That shows whether the client is still there. */
#define REPEAT_SECONDS 5

struct stream {
    struct farm *farm;
    struct waiter waiter;
    struct buffer outbox;
    int64_t token, revision, stages_sent;
    bool ended;
};

static void add_event(struct stream *stream, const json_t *job)
{
    char *text = json_dumps(job, JSON_READABLE);
    buffer_print(&stream->outbox, "data: %s\n\n", text);
    free(text);
}

static void add_stage_ends(struct stream *stream, json_t *job)
{
    json_t *ends = store_view_stage_ends(stream->farm->db, stream->waiter.job, stream->stages_sent);
    json_t *past = json_copy(job), *end;
    json_object_set_new(past, "state", json_string("running"));
    json_object_set_new(past, "error", json_null());
    json_object_set_new(past, "artifacts", json_array());
    size_t i;
    json_array_foreach (ends, i, end) {
        json_object_set(end, "eta_seconds",
                        json_object_get(json_object_get(job, "progress"), "eta_seconds"));
        json_object_set(past, "progress", end);
        add_event(stream, past);
        stream->stages_sent++;
    }
    json_decref(past);
    json_decref(ends);
}

/* Fills the outbox, ends the stream or suspends it. */
static void refill(struct stream *stream)
{
    struct farm *farm = stream->farm;
    struct db *db = farm_begin(farm, false);
    int64_t revision = store_job_revision(db, stream->waiter.job);
    if (revision != stream->revision || !farm_wait(farm, &stream->waiter)) {
        json_t *job = store_token_is_revoked(db, stream->token)
                          ? NULL
                          : store_view_job(db, stream->waiter.job);
        if (job) {
            add_stage_ends(stream, job);
            add_event(stream, job);
        }
        stream->ended = job_has_ended(job) || farm->closing;
        stream->revision = revision;
        stream->waiter.deadline = clock_steady() + REPEAT_SECONDS;
        json_decref(job);
    }
    struct error error;
    farm_end(farm, true, &error);
}

static ssize_t read_stream(void *context, uint64_t position, char *buffer, size_t room)
{
    (void)position;
    struct stream *stream = context;
    if (!buffer_size(&stream->outbox) && !stream->ended)
        refill(stream);
    if (buffer_size(&stream->outbox))
        return (ssize_t)buffer_take(&stream->outbox, buffer, room);
    return stream->ended ? MHD_CONTENT_READER_END_OF_STREAM : 0;
}

static void free_stream(void *context)
{
    struct stream *stream = context;
    buffer_clear(&stream->outbox);
    free(stream);
}

static bool answer(struct request *request)
{
    farm_begin(request->farm, false);
    int64_t job = request_find_job(request);
    if (!farm_end(request->farm, job, &request->error))
        return false;
    struct stream *stream = mem_alloc(1, sizeof *stream);
    stream->farm = request->farm;
    stream->token = request->access.token;
    stream->waiter =
        (struct waiter){.connection = request->connection, .kind = WAIT_FOR_CHANGE, .job = job};
    return request_respond_events(request, read_stream, stream, free_stream);
}

const struct handler events_handler = {.answer = answer};
