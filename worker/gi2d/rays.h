/* Exact questions about a plane's edges. Safe from any thread. */
#pragma once

#include "common/memory.h"
#include "worker/gi2d/plane.h"

enum {
    SHEAF_RAYS = 8,
    /* Further clear edges on a ray's way are passed unseen. */
    SHEAF_MOST_CROSSINGS = 63
};

#define SHEAF_ENDLESS 1e30f

/* Rays from one point, traced together: it pays if their directions are close. */
struct sheaf {
    vec2 origin;
    float reach; /* in lengths of a direction */
    float x[SHEAF_RAYS], y[SHEAF_RAYS];
};

/* The front of an element, which a ray sees through `tint`. */
struct sighting {
    uint32_t ray, element;
    vec3 tint;
    float distance; /* SHEAF_ENDLESS unless it is solid, with nothing clear before it */
};

struct sight {
    vec3 passed[SHEAF_RAYS]; /* of the light from each ray's far end */
    int backs;               /* how many rays met a solid from within */
    size_t count;
    struct sighting sightings[SHEAF_RAYS * (SHEAF_MOST_CROSSINGS + 1)];
};

void rays_trace(const struct plane *plane, const struct sheaf *sheaf, struct sight *sight);

/* Whether a solid covers the point. On an edge it may say either. */
bool rays_buried(const struct plane *plane, vec2 point);

/* The edge that comes nearest to `point`, and where; NULL if none is within `reach`. */
const struct edge *rays_nearest(const struct edges *edges, vec2 point, float reach, vec2 *nearest);

/* A point `by` in front of the edge at `on`, and as much towards its middle to clear a corner. */
vec2 rays_stand_off(const struct edge *edge, vec2 on, float by);

/* The point, or if it is on a solid edge, one that is safely in front of it. */
vec2 rays_stand_clear(const struct plane *plane, vec2 point);

typedef ARRAY(struct edge) edge_list;

/* Makes `list` the solid and clear edges whose bounds meet `area`. */
void rays_edges_in(const struct plane *plane, struct rect area, edge_list *list);

/* Whether the edge from `a` to `a + along` lies between the origin and `way`. It does not
 * if the cross product that says how far the origin is from its line is `least` or less. */
INLINED bool rays_meets(vec2 a, vec2 along, vec2 way, float least)
{
    float before = v2_cross(a, along), whole = v2_cross(way, along), aside = v2_cross(way, a);
    return ((aside > 0) != (aside + whole > 0)) & ((before > 0) == (whole > 0)) &
           (fabsf(before) < fabsf(whole)) & (fabsf(before) > least);
}

/* Whether any of these edges lies between two points. One that only touches `from` does not. */
bool rays_parted(const edge_list *list, vec2 from, vec2 to);
