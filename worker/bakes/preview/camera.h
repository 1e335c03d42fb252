/* A first view of a scene that nobody has framed: from inside if it is mostly rooms. */
#pragma once

#include "worker/light/site.h"
#include "worker/light/world.h"

/* The tangent of half the view's height, and its width over its height. */
#define CAMERA_SPREAD 0.55f
#define CAMERA_ASPECT 1.6f

struct camera {
    vec3 eye, target;
    bool inside;
};

/* `sites` are spread evenly over the scene, and `light` is theirs. */
struct camera camera_choose(const struct world *world, const struct site *sites, const vec3 *light,
                            size_t count);

/* The unit direction through a point of the view, from (0, 0) at the top left to (1, 1). */
vec3 camera_ray(const struct camera *camera, vec2 at);
