#include "worker/agent/pulse.h"

#include "common/protocol.h"

#include <err.h>

#define FIRST_RETRY_MS 20
#define LAST_RETRY_MS 1000
/* A cut network closes no connection, so only silence shows it. */
#define SILENCE_SECONDS (2L * MAX_POLL_SECONDS)

struct pulse {
    struct transfers *transfers;
    const struct farm_address *address;
    struct pulse_events events;
    struct transfer *poll;
    uv_timer_t retry;
    uint64_t retry_ms; /* 0 while the farm answers */
};

struct pulse *pulse_new(uv_loop_t *loop, struct transfers *transfers,
                        const struct farm_address *address, struct pulse_events events)
{
    struct pulse *pulse = mem_alloc(1, sizeof *pulse);
    *pulse = (struct pulse){.transfers = transfers, .address = address, .events = events};
    uv_timer_init(loop, &pulse->retry);
    pulse->retry.data = pulse;
    return pulse;
}

static void on_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void pulse_free(struct pulse *pulse)
{
    transfer_abort(pulse->poll);
    uv_close((uv_handle_t *)&pulse->retry, on_closed);
}

uint64_t pulse_back_off(uint64_t last_ms)
{
    uint64_t next_ms = last_ms ? 2 * last_ms : FIRST_RETRY_MS;
    return next_ms < LAST_RETRY_MS ? next_ms : LAST_RETRY_MS;
}

static void on_retry(uv_timer_t *timer)
{
    pulse_renew(timer->data);
}

static void on_polled(void *context, const json_t *answer, const struct error *failure)
{
    struct pulse *pulse = context;
    pulse->poll = NULL;
    if (!answer && !pulse->retry_ms && error_is_retryable(failure->code))
        warnx("%s; trying again", failure->message);
    pulse->retry_ms = answer ? 0 : pulse_back_off(pulse->retry_ms);
    uv_timer_start(&pulse->retry, on_retry, pulse->retry_ms, 0);
    pulse->events.answered(pulse->events.context, answer, failure);
}

void pulse_renew(struct pulse *pulse)
{
    uv_timer_stop(&pulse->retry);
    transfer_abort(pulse->poll);
    json_t *body = pulse->events.compose(pulse->events.context);
    struct call *call = call_new(pulse->address, "POST", "/work");
    curl_easy_setopt(call->easy, CURLOPT_LOW_SPEED_TIME, SILENCE_SECONDS);
    call_send_json(call, body);
    json_decref(body);
    pulse->poll = transfer_start(pulse->transfers, call, on_polled, pulse);
}
