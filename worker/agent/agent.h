/* The worker's loop: it polls the farm for chunks, and keeps one baker busy with them. */
#pragma once

#include "common/call.h"

struct agent_options {
    struct farm_address address;
    int threads;
    int64_t memory;          /* the most that the baker may use, in bytes */
    int chunk_seconds;       /* the most that it may take over a chunk */
    int64_t cache_bytes;     /* for blobs that later jobs may need */
    int idle_seconds;        /* without a chunk, after which it leaves; 0 is never */
    const char *name;        /* NULL for the host's */
    const char *server_data; /* the server's data folder, if it started this worker */
    int stop;                /* from process_watch_stop_signals */
};

/* Works until a signal comes; after SIGTERM it first finishes its chunk. It waits out a farm that
 * cannot be reached, and fails if the farm turns it away or the baker cannot start. */
bool agent_run(const struct agent_options *options, struct error *error);
