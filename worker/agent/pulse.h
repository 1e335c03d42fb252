/* The worker's one open poll, which brings chunks and cancellations and is its heartbeat. */
#pragma once

#include "worker/agent/transfers.h"

struct pulse;

struct pulse_events {
    /* Returns a new object: what the next poll says. */
    json_t *(*compose)(void *context);
    /* Gets the answer; or NULL and why there was none. The next poll follows by itself. */
    transfer_done *answered;
    void *context;
};

/* It is silent until pulse_renew. All arguments are borrowed. */
struct pulse *pulse_new(uv_loop_t *loop, struct transfers *transfers,
                        const struct farm_address *address, struct pulse_events events);
/* The loop then has to run once more. */
void pulse_free(struct pulse *pulse);

/* Polls now, in place of any poll that is open, because the worker has something new to say. */
void pulse_renew(struct pulse *pulse);

/* The pause after a failure, given the last pause or 0. */
uint64_t pulse_back_off(uint64_t last_ms);
