/* The light that rays find: from the walls' elements, and from the floor. */
#pragma once

#include "common/settings.h"
#include "worker/gi2d/rays.h"
#include "worker/light/filter.h"

enum {
    GUIDE_BINS = 64
};

/* All is borrowed, and may be shared between threads. */
struct gathering {
    const struct plane *plane;
    const vec3 *radiance; /* of each element, weighted; NULL if they are all dark */
    struct raster floor_points;
    const vec3 *floor; /* the light that each sends back, weighted; NULL for none */
    uint32_t rays;     /* a multiple of SHEAF_RAYS */
    uint32_t seed;
    float near; /* how far light/near.h reaches; may be 0 */
};

/* How much of an element's light is left to the pixels, by the square of its distance. */
INLINED float gather_nearness(float squared, float near)
{
    float fade = maxf(1 - squared * (1 / (near * near)), 0);
    return fade * fade;
}

/* Gather rays of a probe, and rays between the walls' elements. */
uint32_t gather_probe_rays(const struct settings *settings);
uint32_t gather_wall_rays(const struct settings *settings, size_t element_count);

/* The points of the floor that the image's pixels can gather from. */
struct raster gather_floor_points(const struct plane *plane);

/* How rays are shared out among directions: bin `i` gets those from ends[i] to ends[i + 1]. */
struct guide {
    float ends[GUIDE_BINS + 1];
};

/* Looks around from some neighbouring points, and favours the directions that are bright. With no
 * points, the guide is even. */
void gather_guide(const struct gathering *gathering, const vec2 *points, size_t count,
                  uint32_t seed, struct guide *guide);

/* Two estimates of the mean radiance from what is not near. The rays are evenly spaced in the
 * guide's measure, and `offset`, from 0 to 1, turns them all by that much of a step. */
struct estimates gather_at(const struct gathering *gathering, const struct guide *guide, vec2 point,
                           float offset);

/* The floor's part of that alone. */
struct estimates gather_floor(const struct gathering *gathering, vec2 point, float offset);
