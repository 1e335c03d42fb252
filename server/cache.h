/* Starting the cache of finished stages. */
#pragma once

#include "server/farm.h"

/* A negative `max_bytes` means a tenth of the disk. One baker cannot go on from another's
 * intermediates, so after an upgrade the running jobs start again too. */
bool cache_start(struct farm *farm, int64_t max_bytes, struct error *error);
