/* How a mesh's triangles hang together, judged by position alone. Triangles are numbered within
 * the mesh, corners 3 * triangle + 0, 1 or 2, and an edge by the corner at which it starts. */
#pragma once

#include "worker/atlas/draft.h"
#include "worker/atlas/sets.h"

/* The far side of an edge. At T-junctions an edge has several. */
struct link {
    uint32_t edge;
    bool whole; /* both edges have the same two ends */
    bool hard;  /* light changes abruptly here */
};

/* A triangle too thin to have a direction. It lies on its host, an edge of another. */
struct sliver {
    uint32_t triangle, host;
};

/* Triangles that are connected, largest first. */
struct part {
    uint32_t first, count; /* in surface.order */
    float area;
    float weight; /* a factor on its texels per metre; starts at 1 */
};

struct surface {
    size_t triangle_count;
    float tolerance;       /* distances under this are rounding */
    const vec3 *positions; /* per vertex */
    uint32_t *vertices;    /* per corner: the first vertex at that position */
    vec3 *normals;         /* per triangle; zero if it has no area */
    float *areas;          /* per triangle */
    uint32_t *first_link;  /* per edge, and one more */
    struct link *links;    /* none lead to a sliver */
    ARRAY(struct sliver) slivers;
    ARRAY(struct part) parts;
    uint32_t *order; /* part by part; without slivers and triangles that never have area */
};

/* The surface of the mesh's model. */
struct surface surface_new(const struct geometry *geometry, const struct mesh *mesh);
void surface_free(struct surface *surface);

/* Gives a sliver's corners the UVs of the nearest points of its host. `uvs` is per corner. */
void surface_place_sliver(const struct surface *surface, struct sliver sliver, vec2 *uvs);

static inline uint32_t next_corner(uint32_t corner)
{
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline vec3 surface_point(const struct surface *surface, uint32_t corner)
{
    return surface->positions[surface->vertices[corner]];
}

static inline vec3 surface_edge(const struct surface *surface, uint32_t edge)
{
    return v3_sub(surface_point(surface, next_corner(edge)), surface_point(surface, edge));
}

/* Where an edge comes nearest to `point`, from 0 at its start to 1 at its end. */
static inline float surface_along(const struct surface *surface, uint32_t edge, vec3 point)
{
    vec3 span = surface_edge(surface, edge), offset = v3_sub(point, surface_point(surface, edge));
    return clampf(v3_dot(offset, span) / v3_dot(span, span), 0, 1);
}

/* The edge with the same two ends on the far side, or NONE. */
static inline uint32_t surface_twin(const struct surface *surface, uint32_t edge)
{
    uint32_t first = surface->first_link[edge];
    return first < surface->first_link[edge + 1] && surface->links[first].whole
               ? surface->links[first].edge
               : NONE;
}
