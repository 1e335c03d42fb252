/* Making a new layout: meshes are flattened, turned into tiles whose size follows the density,
 * fitted to the pages, and written to the draft. */
#pragma once

#include "worker/atlas/given.h"
#include "worker/atlas/pack.h"
#include "worker/atlas/unwrap.h"

/* The share of a page that packed footprints are expected to fill. */
#define EXPECTED_FILL 0.88

/* Something to pack: an island, or the region of an instance. */
struct tile {
    vec2 size;  /* in metres, weighted */
    float fill; /* the share of its box that it covers */
    const struct segment *outline;
    uint32_t edge_count;
    uint32_t instance; /* whose it is */
    uint32_t net;      /* if not NONE, the tile is a copy of that net, and size.x is its scale */
    uint16_t least;    /* texels that each side needs */
    bool may_turn;
    bool is_common;       /* a region that several kept meshes share */
    vec2 uv_min, uv_size; /* of a region: the part of the mesh's UVs that it holds */
};

/* The islands of a mesh that has several instances, packed into a rectangle of their own. Copies
 * are never smaller than it, so the gaps in them are never narrower. */
struct net {
    ARRAY(struct tile) tiles;
    struct piece *pieces;          /* per tile */
    float area, girth;             /* the tiles' areas, and their widths and heights, summed */
    float least_scale, mean_scale; /* of its copies */
    float scale;                   /* that it is packed for */
    int width, height;
};

/* A mesh's UVs before they are placed. */
struct sheet {
    struct unwrapping unwrapping; /* if it is unwrapped */
    uint32_t first_batch, batch_count;
    uint32_t island_count, net;
    struct given_charts charts; /* if it is kept */
};

struct plan {
    struct draft *draft;
    int gap, side;  /* the texels between charts, and those of a page's side that they may use */
    float edge;     /* the texels left free at each edge of a page */
    float *weights; /* per instance: a factor on its texels per metre */
    struct sheet *sheets; /* per mesh */
    ARRAY(struct batch) batches;
    ARRAY(struct net) nets;
    ARRAY(struct tile) tiles;
    uint32_t *tile_of_instance; /* its region, or the first of its islands */
    struct piece *pieces;       /* per tile */
};

/* Lays out the draft's meshes, each as its `kind` says. */
bool plan_run(struct draft *draft, struct error *error);

/* The steps of plan_run, in order. */
void flatten_find_surfaces(struct plan *plan);
void backdrop_limit(struct plan *plan);
void flatten_unwrap(struct plan *plan);
bool tiles_make(struct plan *plan, struct error *error);
bool fit_pages(struct plan *plan, struct error *error);
void place_all(struct plan *plan);

/* The surface that wants texels, in square metres, weighted. */
double plan_area(const struct plan *plan);

/* Fails if this is more pages than an atlas may have. */
bool plan_check_pages(const struct plan *plan, double pages, struct error *error);

/* The cells of a page, counted as footprints are. */
static inline double plan_page_cells(const struct plan *plan)
{
    return (double)(plan->side + plan->gap) * (plan->side + plan->gap);
}

/* Texels per metre as the settings give them, or 0. */
static inline float plan_set_density(const struct plan *plan)
{
    return maxf(plan->draft->settings->lightmap.texels_per_meter, 0);
}

/* Whether each of a mesh's islands is a tile of its own. */
static inline bool mesh_is_loose(const struct mesh *mesh)
{
    return mesh->kind == PLACEMENT_UNWRAPPED && mesh->instance_count == 1;
}

/* The gap within a net. Its copies are scaled off the grid of texels, where a gap of 1 would not
 * keep their charts' reads apart. */
static inline int plan_net_gap(const struct plan *plan)
{
    return maxi(plan->gap, 2);
}
