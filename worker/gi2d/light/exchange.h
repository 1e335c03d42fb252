/* Which elements each element sees. The rays are traced once, so a bounce is only a sum. */
#pragma once

#include "worker/gi2d/light/elements.h"

struct exchange;

/* Borrows the plane, the elements and the pool. `rays` is a multiple of SHEAF_RAYS. */
struct exchange *exchange_new(const struct plane *plane, const struct element *elements,
                              uint32_t rays, uint32_t seed, struct pool *pool);
void exchange_free(struct exchange *exchange);

/* Given the radiance that each element sends, fills in the irradiance / 2 that each gets. */
void exchange_pass(struct exchange *exchange, const vec3 *sent, vec3 *received);
