/* Adds up a fan's rays for sites in the air, as ambient cubes and harmonics.
 *
 * A few rays do not share themselves evenly among directions. The sums are corrected by what the
 * same rays would give for an even light, which makes that exact and any other less noisy. */
#pragma once

#include "worker/light/fan.h"
#include "worker/light/response.h"

/* Red, green, blue, and what a radiance of 1 would give. */
typedef float around_sum __attribute__((vector_size(16)));

struct around {
    size_t sites, values;
    around_sum sums[FAN_MOST_SITES][RESPONSE_MOST_VALUES];
};

/* For RESPONSE_CUBE or RESPONSE_PROBE. */
void around_begin(struct around *around, enum response response, size_t sites);

/* `radiance` has an entry for each ray. */
void around_add(struct around *around, const struct rays *rays, const vec3 *radiance);

/* Adds the result to a tally's values. */
void around_finish(const struct around *around, vec3 *values);
