/* The worker's loop: it polls the farm for chunks, and keeps one baker busy with them. */
#pragma once

#include "common/call.h"

struct agent_options {
    struct farm_address address;
    int threads;
    int64_t memory;          /* the most that the baker may use, in bytes */
    const char *server_data; /* the server's data folder, if it started this worker */
    int stop;                /* a descriptor that is readable when the worker should end */
};

/* Works until told to stop. It waits out a farm that cannot be reached, and fails if the farm turns
 * it away. */
bool agent_run(const struct agent_options *options, struct error *error);
