/* What each `quality` spends. The same for every scene. */
#pragma once

#include "common/settings.h"

#include <stdint.h>

struct effort {
    float cache_cells;    /* factor on the number of cells */
    uint32_t cache_rays;  /* from each cell in the last pass */
    uint32_t cache_aimed; /* points of each cell that are tested against the lamps */
    float near_cells;     /* as in struct gather_plan */
    uint32_t least_rays;  /* from each texel */
    uint32_t most_rays;
    /* A texel gets another ray while that takes more than this off its relative error. */
    float ray_price;
    uint32_t edge_samples; /* of a texel that a sharp shadow's edge crosses */
    bool seeks_edges;      /* looks for shadows that miss all the texels' centres */
    float faint_light;     /* of the typical light: a lamp that gives less has coarser shadows */
    uint32_t air_rays;     /* from each probe or cell of the light grid */
};

const struct effort *effort_of(const struct settings *settings);
