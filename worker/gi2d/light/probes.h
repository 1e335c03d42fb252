/* The grid of points at which bounced light is gathered. */
#pragma once

#include "worker/base/pool.h"
#include "worker/gi2d/light/gather.h"

enum {
    /* Probes share a guide in squares of this side, so a run of rows starts at a multiple of it. */
    PROBES_GUIDED_SIDE = 4,
    /* A filtered probe depends on none that is more rows away. */
    PROBES_FILTER_REACH = 20
};

struct flat_probe {
    struct estimates light;
    vec2 point;  /* off the grid, if it had to be moved out of a wall */
    bool placed; /* or else it is buried, and has no light */
    bool sees_right, sees_below;
};

/* Its cells cover every pixel. */
struct raster probe_grid(const struct raster *pixels, int probe_size);

/* Whole rows of that grid. */
struct probe_rows {
    struct raster grid;
    int first, count;
    struct flat_probe *probes;
};

/* Fills rows->probes, which must be zeroed. */
void probe_rows_gather(const struct probe_rows *rows, const struct gathering *gathering,
                       const struct settings *settings, struct pool *pool);

/* Returns each probe's light, for the caller to free. */
vec3 *probe_rows_filter(const struct probe_rows *rows, const struct settings *settings);
