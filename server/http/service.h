/* What all requests share, whichever socket they came by, and the upkeep that goes with it. */
#pragma once

#include "server/farm.h"

#include "server/limits.h"

#include <stdatomic.h>

struct service {
    struct farm *farm;
    struct limits limits;
    struct intake *intake;
    struct feed *feed;
    struct patience *patience;
    double started_at;
    atomic_llong answers[6]; /* by the first digit of their status */
    atomic_llong received_bytes;
    atomic_llong revocations; /* of tokens */

    /* The main thread's */
    int64_t last_log_line;
    double next_second, next_minute;
};

/* `farm` is borrowed. */
struct service *service_new(struct farm *farm, const struct limits *limits);
void service_free(struct service *service);

/* Sends events, cuts slow clients, copies jobs' logs to the server's, and deletes what has expired.
 * The main thread calls it ten times a second. */
void service_tick(struct service *service);

/* Resumes every suspended connection, and suspends no more. */
void service_close(struct service *service);
