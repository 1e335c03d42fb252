/* The baker's process, which speaks the line protocol of docs/chunks.md. */
#pragma once

#include "worker/agent/agent.h"

#include <jansson.h>
#include <uv.h>

struct child;

struct child_events {
    /* Gets each line, borrowed. It may free the child. */
    void (*line)(void *context, const json_t *line);
    /* The process has ended, broken the protocol or passed a limit. This must free the child. */
    void (*lost)(void *context, const struct error *cause);
    void *context;
};

/* `options` must outlive it. */
struct child *child_new(uv_loop_t *loop, const struct agent_options *options,
                        struct child_events events, struct error *error);

/* Kills the process, and waits for it. */
void child_free(struct child *child);

void child_send(struct child *child, const json_t *task);
