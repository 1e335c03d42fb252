/* What a site makes of light from a direction. All results are irradiance / pi or radiance. */
#pragma once

#include "worker/base/harmonics.h"

#include <stddef.h>

enum response {
    RESPONSE_SURFACE,  /* along the site's normal */
    RESPONSE_DIRECTED, /* that, and then the sum of directions, each as long as its brightness */
    RESPONSE_MEAN,     /* the mean radiance from all around */
    RESPONSE_CUBE,     /* along +X, -X, +Y, -Y, +Z, -Z */
    RESPONSE_PROBE,    /* those six, and then the radiance's harmonics */
};

enum {
    CUBE_SIDES = 6,
    RESPONSE_MOST_VALUES = CUBE_SIDES + HARMONICS
};

static inline size_t response_values(enum response response)
{
    if (response == RESPONSE_PROBE)
        return RESPONSE_MOST_VALUES;
    return response == RESPONSE_CUBE ? CUBE_SIDES : response == RESPONSE_DIRECTED ? 2 : 1;
}

/* Where light is added up: response_values(response) colours for each site in turn. */
struct tally {
    enum response response;
    vec3 *values;
};

/* The factor that turns an arrival's irradiance into the `light` of tally_add. */
static inline float response_factor(vec3 normal, vec3 direction)
{
    float on_surface = v3_dot(normal, direction) * (1 / PI);
    return v3_dot(normal, normal) > 0 ? on_surface : 1 / (4 * PI);
}

/* `light` is a share of the site's surface value or, for a site in the air, of its mean. */
static inline void tally_add(struct tally tally, size_t site, vec3 direction, vec3 light)
{
    vec3 *values = tally.values + site * response_values(tally.response);
    if (tally.response >= RESPONSE_CUBE) {
        if (tally.response == RESPONSE_PROBE) {
            float basis[HARMONICS];
            harmonics_basis(direction, basis);
            for (int i = 0; i < HARMONICS; i++)
                values[CUBE_SIDES + i] = v3_madd(values[CUBE_SIDES + i], light, 4 * PI * basis[i]);
        }
        for (int axis = 0; axis < 3; axis++) {
            float along = v3_axis(direction, axis);
            vec3 *side = &values[2 * axis + (along < 0)];
            *side = v3_madd(*side, light, 4 * fabsf(along));
        }
        return;
    }
    values[0] = v3_add(values[0], light);
    if (tally.response == RESPONSE_DIRECTED)
        values[1] = v3_madd(values[1], direction, v3_mean(light));
}
