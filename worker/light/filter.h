/* Removes sampling noise from values on a grid, without ever crossing a wall or a chart's edge.
 *
 * Each value comes as two independent estimates. Both are split into details of doubling size (the
 * a-trous wavelet transform). Where the two agree on a detail it is real and stays; where they
 * differ it is noise and goes, by Wiener's ratio over the neighbourhood. So an edge that the
 * samples show is kept, and the filter fades out as samples are added. */
#pragma once

#include "worker/base/vec.h"

#include <stddef.h>
#include <stdint.h>

/* Four floats that are worked on as one. */
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

/* A point's neighbours along one axis: itself, where the way is closed. */
struct link {
    uint32_t back, forth;
};

struct estimates {
    vec3 first;
    /* The mean of 1 / distance to what the point sees, in steps of the grid; 0 if unknown. Gathered
     * light changes slowly far from other surfaces (Ward 1988), so fine detail there is noise. */
    float nearness;
    vec3 second;
    float base; /* the filter's own; give 0 */
};

struct filter_input {
    size_t count;
    int axes;
    const struct link *links[3];
    const struct estimates *values;
    int levels; /* it reaches 2^levels - 1 points each way */
    /* From 0 to 1: how far steep detail is trusted. It shows as blotches only on a plain surface.
     */
    float busyness;
    /* If not NULL, smooth values that are known better than the samples could tell. They stand
     * wherever the samples do not agree on a difference. */
    const vec3 *priors;
};

/* Fills `result`, and `variance` if not NULL: the mean square of the error that is left. */
void filter_run(const struct filter_input *input, vec3 *result, float *variance);

static inline vec3 estimates_mean(const struct estimates *estimates)
{
    return v3_lerp(estimates->first, estimates->second, 0.5f);
}
