/* How far apart the charts of a mesh's own TEXCOORD_1 are. */
#pragma once

#include "worker/atlas/given.h"

/* Cells laid over the box of the UVs. */
struct clearance_grid {
    vec2 uv_min, uv_size;
    int width, height;
};

/* The distance, in cells, that all but a few points of the charts keep from other charts. INFINITY
 * if that is two cells or more. */
float clearance_measure(const struct geometry *geometry, const struct instance *instance,
                        struct given_charts charts, struct clearance_grid grid);
