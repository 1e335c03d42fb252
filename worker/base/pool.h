/* The baker's threads. */
#pragma once

#include <stddef.h>

struct pool;

/* The calling thread counts as one of `threads`. */
struct pool *pool_new(int threads);
void pool_free(struct pool *pool);
int pool_threads(const struct pool *pool);

/* Calls body(context, index, thread) for each index below `count`, starting them in order, and
 * returns when all are done. `thread` is below pool_threads and picks scratch space: results must
 * not depend on it. Not for use from inside a body. */
void pool_for(struct pool *pool, size_t count, void (*body)(void *, size_t, int), void *context);

/* The same from inside a body that runs on `thread`. Threads that have run out of work join in.
 * The caller must not be using its thread's scratch space. */
void pool_for_within(struct pool *pool, int thread, size_t count, void (*body)(void *, size_t, int),
                     void *context);
