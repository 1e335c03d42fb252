/* Computing the cache's light, up to FAN_MOST_SITES cells at a time. Arrays are indexed from
 * `first`. */
#pragma once

#include "worker/light/gather.h"

struct cell_range {
    size_t first, count;
};

/* The first pass: each cell's state, its aimed light, and that plus what its rays see directly. */
void cache_fill_first(struct gatherer *gatherer, const struct gather_plan *plan,
                      struct cell_range range, uint32_t aimed_samples, uint32_t samples,
                      uint32_t seed, uint8_t *states, vec3 *aimed, vec3 *light);

/* A further pass, which reads the passes in plan->cache. */
void cache_fill_next(struct gatherer *gatherer, const struct gather_plan *plan,
                     struct cell_range range, uint32_t samples, uint32_t seed, const vec3 *aimed,
                     vec3 *light);
