/* Making a new layout: meshes are flattened, turned into tiles whose size follows the density,
 * fitted to the pages, and written to the draft. */
#pragma once

#include "worker/atlas/given.h"
#include "worker/atlas/pack.h"
#include "worker/atlas/unwrap.h"

#define MOST_TEXELS 0x1p30 /* on all pages */

/* The share of a page that packed footprints are expected to fill. */
#define EXPECTED_FILL 0.88

/* Something to pack: an island, or the region of an instance. */
struct tile {
    vec2 size;  /* in metres, weighted */
    float fill; /* the share of its box that it covers */
    float gap;  /* between the charts of a kept mesh, in the same metres; 0 if it is ample */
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
    struct piece *pieces; /* per tile */
    float area, girth;    /* the tiles' areas, and their widths and heights, summed */
    uint32_t copy_count;
    float least_scale, mean_scale, most_scale; /* of its copies */
    float scale;                               /* that it is packed for */
    double cells;                              /* as estimated */
    int width, height;                         /* as packed */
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
    float density;  /* texels per metre: an estimate, until the pages are packed */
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
void advice_give(const struct plan *plan);
void place_all(struct plan *plan);

/* Adds the tiles of the kept meshes. */
void kept_add_tiles(struct plan *plan);

/* The tile at some texels per metre, squeezed to `side` if need be. Not for copies of nets. */
struct piece tile_piece(const struct tile *tile, float density, int side);

/* About how many cells the footprint of a tile has. */
double tile_cells(const struct tile *tile, const struct shape *shape, int gap);

/* The tile's box in metres. That of a net's copy is taken as square. */
vec2 tile_size(const struct plan *plan, const struct tile *tile);

/* Metres per unit of u and of v on a triangle, both times twice its area in UV. */
vec2 triangle_stretch(const vec3 points[3], const vec2 uvs[3]);

/* Both choose the net's scale for a density. The first then estimates its cells, and the second
 * packs it. */
void net_estimate(const struct plan *plan, struct net *net, float density);
void net_pack(const struct plan *plan, struct net *net, float density);

/* How much larger than its net a copy would like to be. */
static inline float net_copy_scale(const struct net *net, const struct tile *copy)
{
    return maxf(copy->size.x / net->scale, 1);
}

/* The surface that wants texels, in square metres, weighted. */
double plan_area(const struct plan *plan);

/* That of a mesh's instances, without the weights of its parts. */
double plan_mesh_area(const struct plan *plan, const struct mesh *mesh);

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
    return mesh->kind == PLACEMENT_UNWRAPPED && mesh->instance_count == 1 && !mesh->on_one_page;
}

/* The gap within a net. Its copies are scaled off the grid of texels, where a gap of 1 would not
 * keep their charts' reads apart. */
static inline int plan_net_gap(const struct plan *plan)
{
    return maxi(plan->gap, 2);
}
