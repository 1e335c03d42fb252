/* The exact distance from points to the solids' outline. */
#pragma once

#include "worker/gi2d/light/shine.h"

struct distances {
    float lengths[GROUP_POINTS];
    int32_t edges[GROUP_POINTS]; /* the nearest solid edge, or -1 */
};

/* For a group of a raster, whose first and last points are opposite corners. Where no edge is
 * within `reach`, that is the length. */
void distances_find(const struct plane *plane, const struct group *group, float reach,
                    struct distances *distances);
