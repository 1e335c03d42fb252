/* Where the light grid's cells are. The game's axes are the scene's (x, y, -z). */
#pragma once

#include "common/settings.h"
#include "worker/base/pool.h"
#include "worker/base/report.h"
#include "worker/light/world.h"

struct grid_frame {
    int width, height;
    double corner[2]; /* X and Z in the game's world */
    float extent[2];
    bool fitted;
    vec3 first;  /* cell (0, 0), in the scene's shifted space, at height 0 */
    vec2 stride; /* from cell to cell along the scene's x and z */
};

struct grid_frame grid_frame_of(const struct geometry *geometry, const struct settings *settings);

static inline vec3 grid_point(const struct grid_frame *frame, size_t cell, float height)
{
    size_t row = cell / (size_t)frame->width, column = cell % (size_t)frame->width;
    return (vec3){frame->first.x + (float)column * frame->stride.x, height,
                  frame->first.z + (float)row * frame->stride.y};
}

/* Fills the height of each cell's ground, and returns the ground level that it went by. `world`
 * holds every mesh. Heights are in the scene's shifted space. */
float ground_find(const struct world *world, const struct grid_frame *frame,
                  const struct settings *settings, struct pool *pool, float *heights,
                  struct report *report);
