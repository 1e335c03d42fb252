#include "worker/bakes/effort.h"

static const struct effort efforts[] = {
    [QUALITY_DRAFT] = {.cache_cells = 0.25f,
                       .cache_rays = 8,
                       .cache_aimed = 1,
                       .near_cells = 0.3f,
                       .least_rays = 2,
                       .most_rays = 16,
                       .ray_price = 6e-3f,
                       .edge_samples = 8,
                       .air_rays = 16},
    [QUALITY_STANDARD] = {.cache_cells = 1,
                          .cache_rays = 24,
                          .cache_aimed = 2,
                          .near_cells = 0.7f,
                          .least_rays = 4,
                          .most_rays = 128,
                          .ray_price = 1e-3f,
                          .edge_samples = 21,
                          .air_rays = 48},
    [QUALITY_FINAL] = {.cache_cells = 2,
                       .cache_rays = 64,
                       .cache_aimed = 4,
                       .near_cells = 1.2f,
                       .least_rays = 16,
                       .most_rays = 2048,
                       .ray_price = 4e-5f,
                       .edge_samples = 34,
                       .seeks_edges = true,
                       .air_rays = 256},
};

const struct effort *effort_of(const struct settings *settings)
{
    return &efforts[settings->quality];
}
