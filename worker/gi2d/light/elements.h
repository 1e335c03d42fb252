/* The short pieces of the edges that hold the walls' light. */
#pragma once

#include "worker/base/pool.h"
#include "worker/gi2d/plane.h"

struct element {
    const struct edge *edge;
    vec2 point, normal; /* a little in front of its middle */
    vec3 albedo;
    vec3 emitted; /* the radiance that gather rays are to find */
    vec3 direct;  /* the sources' mean radiance, as the floor beside it gets it */
    vec3 facing;  /* their irradiance / 2, which a white face would send back as radiance */
};

/* All of a plane's, with their direct light, for the caller to free. */
struct element *elements_light(const struct plane *plane, struct pool *pool);
