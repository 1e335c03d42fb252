#include "worker/agent/agent.h"

#include "common/field.h"
#include "common/text.h"
#include "worker/agent/child.h"
#include "worker/agent/lease.h"

#include <err.h>
#include <limits.h>
#include <unistd.h>

#define FIRST_RETRY_MS 20
#define LAST_RETRY_MS 1000
/* A baker for the next job starts this long after a job, which leaves the cores to its download. */
#define SPARE_DELAY_MS 100

struct agent {
    const struct agent_options *options;
    struct lease_host host;
    struct digest id;
    char name[HOST_NAME_MAX + 1];

    ARRAY(struct lease *) leases; /* in the order to bake them; all of the depot's job */
    struct transfer *poll;
    struct child *child;
    char *child_folder; /* NULL until it has had a task */

    uv_timer_t retry, spare;
    uint64_t retry_ms; /* 0 while the farm answers */
    uv_poll_t stop;
    bool failed;
    struct error *error;
};

static void advance(struct agent *agent);

static struct lease *find_in_state(const struct agent *agent, enum lease_state state)
{
    for (size_t i = 0; i < agent->leases.count; i++)
        if (lease_state(agent->leases.items[i]) == state)
            return agent->leases.items[i];
    return NULL;
}

static void end_child(struct agent *agent)
{
    child_free(agent->child);
    free(agent->child_folder);
    agent->child = NULL;
    agent->child_folder = NULL;
}

static void on_child_line(void *context, const json_t *line)
{
    struct agent *agent = context;
    struct lease *lease = find_in_state(agent, LEASE_BAKING);
    if (lease)
        lease_take_line(lease, line);
    advance(agent);
}

static void on_child_lost(void *context, const struct error *cause)
{
    struct agent *agent = context;
    struct lease *lease = find_in_state(agent, LEASE_BAKING);
    if (lease)
        lease_fail(lease, cause);
    end_child(agent);
    advance(agent);
}

static bool ensure_child(struct agent *agent, struct error *error)
{
    if (!agent->child)
        agent->child = child_new(agent->host.loop, agent->options->threads,
                                 (struct child_events){on_child_line, on_child_lost, agent}, error);
    return agent->child;
}

static void start_spare(uv_timer_t *timer)
{
    struct error error;
    if (!ensure_child(timer->data, &error))
        warnx("%s", error.message);
}

static void bake(struct agent *agent, struct lease *lease)
{
    struct error error;
    /* Each child writes in a folder of its own, so that it meets no file of one that crashed. */
    if (!ensure_child(agent, &error) ||
        (!agent->child_folder &&
         !(agent->child_folder = depot_make_folder(agent->host.depot, &error)))) {
        lease_fail(lease, &error);
        return;
    }
    json_t *task = lease_start_baking(lease, agent->child_folder);
    child_send(agent->child, task);
    json_decref(task);
}

static void revoke_lease(struct agent *agent, struct lease *lease)
{
    if (lease_state(lease) == LEASE_BAKING)
        end_child(agent);
    lease_revoke(lease);
}

/* A child serves one job. */
static void change_job(struct agent *agent, const char *job)
{
    for (size_t i = 0; i < agent->leases.count; i++)
        revoke_lease(agent, agent->leases.items[i]);
    if (agent->child_folder)
        end_child(agent);
    depot_set_job(agent->host.depot, job);
    uv_timer_start(&agent->spare, start_spare, SPARE_DELAY_MS, 0);
}

static void take_offer(struct agent *agent, const json_t *offer)
{
    size_t i;
    json_t *token, *task;
    json_array_foreach (json_object_get(offer, "ended"), i, token)
        for (size_t j = 0; json_is_string(token) && j < agent->leases.count; j++)
            if (strcmp(lease_token(agent->leases.items[j]), json_string_value(token)) == 0)
                revoke_lease(agent, agent->leases.items[j]);
    if (field_is_true(offer, "job_ended"))
        change_job(agent, "");
    json_array_foreach (json_object_get(offer, "tasks"), i, task) {
        if (!field_is(task, "job", depot_job(agent->host.depot)))
            change_job(agent, field_text(task, "job"));
        ARRAY_PUSH(agent->leases, lease_new(&agent->host, task));
    }
}

static void on_retry(uv_timer_t *timer)
{
    advance(timer->data);
}

/* Holds back new requests for a while, longer each time. */
static void wait_out(struct agent *agent, const struct error *outage)
{
    if (uv_is_active((uv_handle_t *)&agent->retry))
        return;
    if (!agent->retry_ms)
        warnx("%s; trying again", outage->message);
    agent->retry_ms = agent->retry_ms ? 2 * agent->retry_ms : FIRST_RETRY_MS;
    if (agent->retry_ms > LAST_RETRY_MS)
        agent->retry_ms = LAST_RETRY_MS;
    uv_timer_start(&agent->retry, on_retry, agent->retry_ms, 0);
}

static void on_lease_changed(void *context, const struct error *outage)
{
    if (outage)
        wait_out(context, outage);
    advance(context);
}

static void on_polled(void *context, const json_t *offer, const struct error *failure)
{
    struct agent *agent = context;
    agent->poll = NULL;
    if (offer) {
        agent->retry_ms = 0;
        take_offer(agent, offer);
    } else if (error_is_retryable(failure->code)) {
        wait_out(agent, failure);
    } else {
        *agent->error = *failure;
        agent->failed = true;
        uv_stop(agent->host.loop);
        return;
    }
    advance(agent);
}

/* One poll is always open. It brings chunks and cancellations, and is the worker's heartbeat. */
static void start_poll(struct agent *agent)
{
    json_t *tokens = json_array();
    for (size_t i = 0; i < agent->leases.count; i++)
        if (lease_is_held(agent->leases.items[i]))
            json_array_append_new(tokens, json_string(lease_token(agent->leases.items[i])));
    json_t *poll =
        json_pack("{ss ss ss sb ss so}", "version", PACKAGE_VERSION, "worker", agent->id.hex,
                  "name", agent->name, "local", agent->options->server_data != NULL, "job",
                  depot_job(agent->host.depot), "leases", tokens);
    struct call *call = call_new(agent->host.address, "POST", "/work");
    call_send_json(call, poll);
    json_decref(poll);
    agent->poll = transfer_start(agent->host.transfers, call, on_polled, agent);
}

static void remove_ended_leases(struct agent *agent)
{
    size_t kept = 0;
    for (size_t i = 0; i < agent->leases.count; i++) {
        struct lease *lease = agent->leases.items[i];
        if (lease_state(lease) == LEASE_ENDED)
            lease_free(lease);
        else
            agent->leases.items[kept++] = lease;
    }
    agent->leases.count = kept;
}

/* Starts whatever can start. Every event ends here. */
static void advance(struct agent *agent)
{
    remove_ended_leases(agent);
    bool online = !uv_is_active((uv_handle_t *)&agent->retry);
    for (size_t i = 0; i < agent->leases.count; i++) {
        struct lease *lease = agent->leases.items[i];
        /* Chunks share most of their inputs, so they fetch in turn. */
        if (online && lease == find_in_state(agent, LEASE_FETCHING))
            lease_transfer(lease);
        if (lease_state(lease) == LEASE_READY && !find_in_state(agent, LEASE_BAKING))
            bake(agent, lease);
        if (online && lease_state(lease) == LEASE_SENDING)
            lease_transfer(lease);
    }
    if (online && !agent->poll)
        start_poll(agent);
}

static void on_stop(uv_poll_t *stop, int status, int events)
{
    (void)status, (void)events;
    uv_stop(stop->loop);
}

static void run(struct agent *agent)
{
    uv_loop_t *loop = agent->host.loop;
    agent->host.transfers = transfers_new(loop);
    uv_timer_init(loop, &agent->retry);
    uv_timer_init(loop, &agent->spare);
    agent->retry.data = agent->spare.data = agent;
    uv_poll_init(loop, &agent->stop, agent->options->stop);
    uv_poll_start(&agent->stop, UV_READABLE, on_stop);

    advance(agent);
    uv_run(loop, UV_RUN_DEFAULT);

    for (size_t i = 0; i < agent->leases.count; i++)
        lease_free(agent->leases.items[i]);
    free(agent->leases.items);
    transfer_abort(agent->poll);
    transfers_free(agent->host.transfers);
    uv_close((uv_handle_t *)&agent->retry, NULL);
    uv_close((uv_handle_t *)&agent->spare, NULL);
    uv_close((uv_handle_t *)&agent->stop, NULL);
}

bool agent_run(const struct agent_options *options, struct error *error)
{
    uv_loop_t loop;
    uv_loop_init(&loop);
    struct agent agent = {.options = options, .id = digest_random(16), .error = error};
    agent.host = (struct lease_host){.loop = &loop,
                                     .address = &options->address,
                                     .changed = on_lease_changed,
                                     .context = &agent};
    gethostname(agent.name, sizeof agent.name - 1);
    text_repair(agent.name);

    /* The baker loads while the rest starts. */
    bool started =
        ensure_child(&agent, error) && (agent.host.depot = depot_new(options->server_data, error));
    if (started)
        run(&agent);
    end_child(&agent);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    depot_free(agent.host.depot);
    return started && !agent.failed;
}
