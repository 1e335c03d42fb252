/* What a chunk's outcome says about the workers that tried it. Call each before the lease ends. */
#pragma once

#include "server/store/leases.h"

/* Measures the worker's speed, and that of one which it outran. Those that failed the chunk get a
 * strike, and enough strikes in a row set a worker aside. */
void store_credit_worker(struct db *db, const struct lease *lease, double seconds);

/* Notes a failure that may be the worker's fault. */
void store_blame_worker(struct db *db, const struct lease *lease, const char *message);
