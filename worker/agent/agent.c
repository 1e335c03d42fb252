#include "worker/agent/agent.h"

#include "common/process.h"
#include "common/protocol.h"
#include "common/text.h"
#include "common/version.h"
#include "worker/agent/pulse.h"
#include "worker/agent/shop.h"

#include <err.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

/* How long a leaving worker waits for a farm that does not answer: with a chunk, and without. */
#define DELIVERY_MS 15000
#define FAREWELL_MS 1000

struct agent {
    const struct agent_options *options;
    uv_loop_t loop;
    struct digest id;
    char name[HOST_NAME_MAX + 1];
    struct shop *shop;
    struct pulse *pulse;

    enum {
        STARTING,
        WORKING,
        DRAINING, /* it finishes the chunk at hand */
        PARTING   /* its last poll is under way */
    } phase;
    uv_timer_t idle, patience;
    uv_poll_t signals;
    bool failed;
    struct error *error;
};

static json_t *compose_poll(void *context)
{
    const struct agent *agent = context;
    const struct agent_options *options = agent->options;
    json_t *poll =
        json_pack("{ss si ss ss sb sb si sI}", "version", baker_version, "protocol",
                  PROTOCOL_VERSION, "worker", agent->id.hex, "name", agent->name, "local",
                  options->server_data != NULL, "leaving", agent->phase >= DRAINING, "threads",
                  options->threads, "memory", (json_int_t)options->memory);
    json_object_update_new(poll, shop_describe(agent->shop));
    return poll;
}

static void on_broke(void *context, const struct error *cause)
{
    struct agent *agent = context;
    *agent->error = *cause;
    agent->failed = true;
    uv_stop(&agent->loop);
}

static void on_out_of_patience(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

static void on_polled(void *context, const json_t *offer, const struct error *failure)
{
    struct agent *agent = context;
    if (agent->phase == PARTING) {
        uv_stop(&agent->loop);
    } else if (offer) {
        uv_timer_stop(&agent->patience);
        shop_take_offer(agent->shop, offer);
    } else if (!error_is_retryable(failure->code)) {
        on_broke(agent, failure);
    } else if (agent->phase == DRAINING && !uv_is_active((uv_handle_t *)&agent->patience)) {
        uv_timer_start(&agent->patience, on_out_of_patience, DELIVERY_MS, 0);
    }
}

static void leave(struct agent *agent, bool at_once)
{
    if (agent->phase == STARTING || agent->phase == PARTING) {
        uv_stop(&agent->loop);
        return;
    }
    agent->phase = DRAINING;
    shop_give_up(agent->shop, at_once);
    if (agent->phase == DRAINING) {
        warnx("finishing the chunk at hand; another signal stops at once");
        pulse_renew(agent->pulse);
    }
}

static void on_idle(uv_timer_t *timer)
{
    leave(timer->data, false);
}

static void on_shop_changed(void *context)
{
    struct agent *agent = context;
    bool idle = shop_is_idle(agent->shop);
    if (agent->phase == STARTING && shop_is_open(agent->shop)) {
        agent->phase = WORKING;
        pulse_renew(agent->pulse);
    } else if (agent->phase == DRAINING && idle) {
        agent->phase = PARTING;
        uv_timer_start(&agent->patience, on_out_of_patience, FAREWELL_MS, 0);
        pulse_renew(agent->pulse);
    }
    if (agent->phase != WORKING || !idle)
        uv_timer_stop(&agent->idle);
    else if (agent->options->idle_seconds && !uv_is_active((uv_handle_t *)&agent->idle))
        uv_timer_start(&agent->idle, on_idle, 1000 * (uint64_t)agent->options->idle_seconds, 0);
}

static void on_signal(uv_poll_t *signals, int status, int events)
{
    (void)status, (void)events;
    struct agent *agent = signals->data;
    int caught = process_take_signal(agent->options->stop);
    if (caught)
        leave(agent, caught != SIGTERM || agent->phase == DRAINING);
}

static void run(struct agent *agent, struct transfers *transfers)
{
    uv_loop_t *loop = &agent->loop;
    agent->pulse = pulse_new(loop, transfers, &agent->options->address,
                             (struct pulse_events){compose_poll, on_polled, agent});
    uv_timer_init(loop, &agent->idle);
    uv_timer_init(loop, &agent->patience);
    uv_poll_init(loop, &agent->signals, agent->options->stop);
    agent->idle.data = agent->signals.data = agent;
    uv_poll_start(&agent->signals, UV_READABLE, on_signal);

    uv_run(loop, UV_RUN_DEFAULT);

    pulse_free(agent->pulse);
    uv_close((uv_handle_t *)&agent->idle, NULL);
    uv_close((uv_handle_t *)&agent->patience, NULL);
    uv_close((uv_handle_t *)&agent->signals, NULL);
}

bool agent_run(const struct agent_options *options, struct error *error)
{
    struct agent agent = {.options = options, .id = digest_random(16), .error = error};
    uv_loop_init(&agent.loop);
    if (options->name)
        snprintf(agent.name, sizeof agent.name, "%s", options->name);
    else
        gethostname(agent.name, sizeof agent.name - 1);
    text_repair(agent.name);

    struct transfers *transfers = transfers_new(&agent.loop);
    agent.shop = shop_new(&agent.loop, transfers, options,
                          (struct shop_events){on_shop_changed, on_broke, &agent}, error);
    bool started = agent.shop;
    if (started)
        run(&agent, transfers);
    shop_free(agent.shop);
    transfers_free(transfers);
    uv_run(&agent.loop, UV_RUN_DEFAULT);
    uv_loop_close(&agent.loop);
    return started && !agent.failed;
}
