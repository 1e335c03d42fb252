/* A layer's light on its walls after all bounces, and on its floor: what the probes gather. */
#pragma once

#include "worker/base/pool.h"
#include "worker/gi2d/light/gather.h"

struct walls {
    struct gathering gathering;
    const vec3 *rims; /* for each element, the light just in front of it, less the sky's */
};

/* Whether any light is left for gather rays to find. */
bool walls_need_probes(const struct plane *plane, const struct settings *settings);

/* Returns a blob. */
struct buffer walls_bake(const struct plane *plane, const struct settings *settings,
                         struct pool *pool);

/* False if the blob is damaged. It and the plane must outlive the view. */
bool walls_view(struct bytes blob, const struct plane *plane, const struct settings *settings,
                struct walls *walls);
