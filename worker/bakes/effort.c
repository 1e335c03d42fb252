#include "worker/bakes/effort.h"

static const struct effort efforts[] = {
    [QUALITY_DRAFT] = {.cache_cells = 0.25f,
                       .cache_rays = 6,
                       .cache_aimed = 1,
                       .near_cells = 0.2f,
                       .least_rays = 2,
                       .most_rays = 16,
                       .ray_price = 4e-3f,
                       .edge_samples = 8,
                       .faint_light = 0.5f,
                       .air_rays = 12},
    [QUALITY_STANDARD] = {.cache_cells = 0.7f,
                          .cache_rays = 16,
                          .cache_aimed = 2,
                          .near_cells = 0.4f,
                          .least_rays = 4,
                          .most_rays = 512,
                          .ray_price = 2.5e-4f,
                          .edge_samples = 21,
                          .faint_light = 0.15f,
                          .air_rays = 32},
    [QUALITY_FINAL] = {.cache_cells = 3,
                       .cache_rays = 48,
                       .cache_aimed = 4,
                       .near_cells = 1,
                       .least_rays = 12,
                       .most_rays = 2048,
                       .ray_price = 2e-5f,
                       .edge_samples = 34,
                       .faint_light = 0.02f,
                       .seeks_edges = true,
                       .air_rays = 192},
};

const struct effort *effort_of(const struct settings *settings)
{
    return &efforts[settings->quality];
}
