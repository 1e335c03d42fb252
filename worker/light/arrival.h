/* Light on its way to a site, before shadows. */
#pragma once

#include "worker/base/vec.h"

struct arrival {
    vec3 direction; /* unit, towards the light */
    float distance;
    vec3 irradiance; /* on a surface that faces it; zero if nothing comes */
};

/* The density, per solid angle, with which a gather ray takes a direction. */
static inline float gather_density(vec3 normal, vec3 direction)
{
    float on_surface = maxf(v3_dot(normal, direction), 0) * (1 / PI);
    return v3_dot(normal, normal) > 0 ? on_surface : 1 / (4 * PI);
}

/* Emitters and sky images are found both by aiming at them and by gather rays. This is the share
 * that aiming accounts for (Veach's power heuristic). Gather rays are cast in any case and are well
 * stratified, so they are favoured wherever the two are close. */
static inline float aimed_share(float aimed_density, float gathered_density)
{
    float ratio = 6 * gathered_density / aimed_density;
    float share = 1 / (1 + ratio * ratio);
    return aimed_density > 0 ? share : 0;
}
