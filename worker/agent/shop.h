/* The chunks that a worker holds, and the one baker that they pass through. */
#pragma once

#include "worker/agent/agent.h"
#include "worker/agent/transfers.h"

struct shop;

struct shop_events {
    /* Runs when the baker has first said what it can do, and whenever chunks may have ended. */
    void (*changed)(void *context);
    /* This worker cannot bake at all. */
    void (*broke)(void *context, const struct error *cause);
    void *context;
};

/* Starts the baker. All arguments are borrowed. Even after a failure, the loop has to run. */
struct shop *shop_new(uv_loop_t *loop, struct transfers *transfers,
                      const struct agent_options *options, struct shop_events events,
                      struct error *error);
/* Kills the baker and removes the files. The loop then has to run once more. */
void shop_free(struct shop *shop);

/* Whether the baker has said what it can do. */
bool shop_is_open(const struct shop *shop);
bool shop_is_idle(const struct shop *shop);

/* A new object: the job, leases, ahead and features of a poll. */
json_t *shop_describe(const struct shop *shop);

/* Acts on the answer to a poll. */
void shop_take_offer(struct shop *shop, const json_t *offer);

/* Gives up the chunks that the baker has not started, or all of them. */
void shop_give_up(struct shop *shop, bool all);
