/* What all requests share, whichever socket they came by. */
#pragma once

#include "server/farm.h"

#include <stdatomic.h>

struct limits {
    int64_t upload_bytes; /* of a job's files together */
    int connections;
    int timeout_seconds; /* how long a client may keep the server waiting */
};

struct service {
    struct farm *farm;
    struct limits limits;
    struct intake *intake;
};

/* `farm` is borrowed. */
struct service *service_new(struct farm *farm, const struct limits *limits);
void service_free(struct service *service);
